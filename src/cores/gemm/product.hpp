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
  // If this is a shorter form of the product that was tuned: that one, whose programs it must use.
  const Product* tuned = nullptr;

  [[nodiscard]] Index m() const { return c.rows.size(); }
  [[nodiscard]] Index n() const { return c.columns.size(); }
  [[nodiscard]] Index k() const { return a.columns.size(); }
  [[nodiscard]] Destination destination() const { return {c, epilogue, count}; }
  [[nodiscard]] const Product& as_tuned() const { return tuned != nullptr ? *tuned : *this; }
  // Without a_row_sums.
  [[nodiscard]] Product transposed() const {
    return {count, b.transposed(), a.transposed(), c.transposed(), epilogue.transposed(),
            {},    allowed_error};
  }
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
// Intel's sub-groups.
Methods subgroup_methods(const Product& product, const Target& target);
// The faster of the first two, of those that keep within Product::allowed_error.
Methods best_methods(const Product& product, const Target& target);
Methods clblast_methods(const Product& product, const Target& target);
// Straight from memory, where a tile would be mostly padding: for many tiny matrices, for a matrix
// and a few vectors, and for a small result of a very long sum.
Methods tiny_methods(const Product& given, const Target& target);
Methods gemv_methods(const Product& given, const Target& target);
Methods deep_methods(const Product& given, const Target& target);

// The families of an operation that is a matrix product, best guess first.
inline constexpr auto method_sources = std::to_array<std::pair<std::string_view, MethodSource>>({
    {"gemv", gemv_methods},
    {"tiny", tiny_methods},
    {"deep", deep_methods},
    {"mma", mma_methods},
    {"subgroup", subgroup_methods},
    {"gemm", portable_methods},
    {"clblast", clblast_methods},
});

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

}  // namespace kernpick::detail
