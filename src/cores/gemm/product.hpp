// The matrix core. An operation states its work as a Product of views; a Method is one main loop
// with its parameters.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cores/reduce.hpp"
#include "cores/view.hpp"
#include "plan/family.hpp"

namespace kernpick::detail {

// c = epilogue(a * b) for `count` matrices: a is m x k, b is k x n.
struct Product {
  Index count = 1;
  View a, b, c;
  Epilogue epilogue{};
  Address a_row_sums{};         // if set, it receives these too: a bias gradient
  double allowed_error = 1e-5;  // rms, relative to a typical sum, unless the precision is TF32

  [[nodiscard]] Index m() const { return c.rows.size(); }
  [[nodiscard]] Index n() const { return c.columns.size(); }
  [[nodiscard]] Index k() const { return a.columns.size(); }
  [[nodiscard]] Destination destination() const { return {c, epilogue, count}; }
};

struct Method {
  std::string name;
  bool standard = true;
  std::function<void(Plan&, const Product&)> multiply;
  // It gains from a small `a` that is gathered first, as quads down its columns.
  bool prefers_gathered_a = false;
  bool is_usual = false;  // a tiling of its own, rather than a variation on one
};

struct Methods {
  std::vector<Method> list{};  // in order of promise
  std::string declined{};
};

using MethodSource = Methods (*)(const Product&, const Target&);

// Portable OpenCL C: the CPU loop on a CPU, else tiles in local memory.
Methods portable_methods(const Product& product, const Target& target);
// NVIDIA's matrix units.
Methods mma_methods(const Product& product, const Target& target);
// The faster of those two, of those that keep within Product::allowed_error.
Methods best_methods(const Product& product, const Target& target);
Methods clblast_methods(const Product& product, const Target& target);

// An offer with one choice for each method.
template <class Job, class Use>
Offer<Job> offer_methods(const Methods& methods, Use use) {
  Offer<Job> offer{.declined = methods.declined};
  for (const Method& method : methods.list) {
    offer.choices.push_back(
        {method.name, method.standard,
         [method, use](Plan& plan, const Job& job) { use(plan, job, method); }});
  }
  return offer;
}

// The offer of a family whose job is one product.
template <class Job, Product (*product_of)(const Job&), MethodSource source>
Offer<Job> as_one_product(const Job& tuned, const Target& target) {
  return offer_methods<Job>(source(product_of(tuned), target),
                            [](Plan& plan, const Job& job, const Method& method) {
                              method.multiply(plan, product_of(job));
                            });
}

// The families of an operation that is one product, best guess first.
template <class Job, Product (*product_of)(const Job&)>
std::vector<Family<Job>> product_families() {
  return {{"mma", as_one_product<Job, product_of, mma_methods>},
          {"gemm", as_one_product<Job, product_of, portable_methods>},
          {"clblast", as_one_product<Job, product_of, clblast_methods>}};
}

}  // namespace kernpick::detail
