// How an operation defines itself. Its slots, its problem text, its C binding, and its place in the
// program's help and in `kernpick verify` all follow from this.
#pragma once

#include <optional>
#include <ostream>
#include <type_traits>

#include "ops/members.hpp"
#include "ops/rules.hpp"
#include "ops/signature.hpp"

namespace kernpick::detail {

// `Work` is the job that the planners take. Operations that share planners, such as the two kinds
// of pooling, convert their Job to a common one, which derives from Invocation.
template <class Op, class Work = Job<Op>>
struct Definition {
  std::string_view name;
  Fields (*fields)(Op&);
  Arguments forward;
  std::optional<Arguments> backward{};
  std::optional<Arguments> backprop_weights{};
  // Throws at what the fields' bounds do not catch.
  void (*require_valid)(const Op&, Direction) = nullptr;
  Work (*convert)(const Job<Op>&) = nullptr;
  // Why this call cannot be made in training; empty if it can.
  std::string_view (*objection)(const Work&) = nullptr;
  // By name, in any order. Those that this direction's Args do not have are left out.
  std::vector<Tensor> (*tensors)(const Work&, Precision);
  Index (*flops)(const Work&);
  // Best guess first, and the reference last.
  std::vector<Family<Work>> (*families)(Direction);
  // The fields of small problems, whose sizes are no multiple of a tile or a vector.
  std::vector<std::string_view> examples;
};

template <class Op, class Work>
class SignatureOf final : public Signature {
 public:
  explicit SignatureOf(Definition<Op, Work> definition) : of_(std::move(definition)) {
    name = of_.name;
    examples = of_.examples;
    arguments[Direction::forward] = of_.forward;
    if (of_.backward) arguments[Direction::backward] = *of_.backward;
    if (of_.backprop_weights) arguments[Direction::backprop_weights] = *of_.backprop_weights;
  }

  [[nodiscard]] std::function<Task()> read(Direction direction,
                                           std::span<const std::string> words) const override {
    Op op;
    read_fields(name, of_.fields(op), words);
    return [this, op, direction] { return task(&op, direction); };
  }

  [[nodiscard]] std::string text(const void* erased) const override {
    Op op = *static_cast<const Op*>(erased);
    return std::string{name} + write_fields(of_.fields(op), default_fields_);
  }

  [[nodiscard]] std::string packed(const void* erased) const override {
    // The fields are only read, and a copy would cost as much as all the rest.
    return pack_fields(of_.fields(*const_cast<Op*>(static_cast<const Op*>(erased))));
  }

  void require_in_bounds(const void* erased, std::string_view omitted) const override {
    Op op = *static_cast<const Op*>(erased);
    detail::require_in_bounds(of_.fields(op), omitted);
  }

  [[nodiscard]] const Fields& default_fields() const override { return default_fields_; }

  [[nodiscard]] std::vector<std::string_view> family_names() const override {
    std::vector<std::string_view> all;
    for (const auto& [direction, members] : arguments) {
      for (const Family<Work>& family : of_.families(direction)) all.push_back(family.name);
    }
    return all;
  }

 private:
  [[nodiscard]] Task unnamed_task(const void* erased, Direction direction) const override {
    Op op = *static_cast<const Op*>(erased);
    if (of_.require_valid != nullptr) of_.require_valid(op, direction);
    Task made = task_with_sizes(of_.fields(op), direction);
    made.type = type_of(op);
    made.flops = static_cast<double>(of_.flops(work_of(op, direction, {made.batch})));
    made.tensors = [this, op, direction](const Request& request, Precision precision) {
      return work_of(op, direction, request, precision).tensors;
    };
    if (of_.objection != nullptr) {
      made.objection = [this, op, direction](const Request& request) {
        return of_.objection(work_of(op, direction, request));
      };
    }
    made.candidates = [this, op, direction, batch = made.batch](const Target& target) {
      return candidates(of_.families(direction), op, direction, batch, target);
    };
    made.family = [this, op, direction, batch = made.batch](const Target& target,
                                                            std::string_view wanted) {
      std::vector<Family<Work>> families = of_.families(direction);
      std::erase_if(families, [&](const Family<Work>& each) { return each.name != wanted; });
      return candidates(families, op, direction, batch, target);
    };
    return made;
  }

  [[nodiscard]] std::vector<Candidate> candidates(const std::vector<Family<Work>>& families,
                                                  const Op& op, Direction direction, Index batch,
                                                  const Target& target) const {
    const Work tuned = work_of(op, direction, {batch});
    std::vector<Candidate> all;
    for (const Family<Work>& family : families) {
      CandidateList<Work> found = family.candidates(tuned, target);
      if (found.list.empty())
        all.push_back({std::string{family.name}, {family.name}, found.declined});
      for (CandidateFor<Work>& each : found.list) {
        const Identity identity{family.name, each.parameters, each.main_loop};
        all.push_back({identity.name(), identity, "", each.standard,
                       [this, op, direction, add_steps = std::move(each.add_steps)](
                           Plan& plan, const Request& request) {
                         add_steps(plan, work_of(op, direction, request));
                       }});
      }
    }
    return all;
  }

  [[nodiscard]] Work work_of(const Op& op, Direction direction, const Request& request,
                             Precision precision = Precision::float32) const {
    Job<Op> job{{request, direction, this, type_of(op)}, op, op};
    shorten(of_.fields(job.op), arguments.at(direction), request);
    Work work = [&] {
      if constexpr (std::is_same_v<Work, Job<Op>>) {
        return job;
      } else {
        return of_.convert(job);
      }
    }();
    work.tensors = by_slot(of_.tensors(work, precision), arguments.at(direction));
    for (Tensor& tensor : work.tensors) {
      if (!tensor.has_own_type) tensor.type = work.type;
    }
    return work;
  }

  static DataType type_of([[maybe_unused]] const Op& op) {
    if constexpr (requires { op.type; }) return op.type;
    return DataType::float32;
  }

  Definition<Op, Work> of_;
  Op defaults_{};
  Fields default_fields_ = of_.fields(defaults_);
};

// It is never destroyed, since a global layer may outlive any static object.
template <class Op, class Work = Job<Op>>
const Signature* define(Definition<Op, Work> definition) {
  return new SignatureOf<Op, Work>{std::move(definition)};
}

// For a descriptor's own functions.
template <class Op>
std::size_t tensor_bytes(const Op& op, std::string_view tensor) {
  return Op::signature().bytes(&op, tensor);
}

template <class Op>
std::ostream& print(std::ostream& out, const Op& op) {
  return out << Op::signature().text(&op);
}

// The result of `compute`, which may assume that all fields but the batch are within their bounds.
template <class Op, class Compute>
auto checked(const Op& op, Compute compute) {
  return naming(Op::signature().text(&op), [&] {
    Op::signature().require_in_bounds(&op, "batch");
    return compute();
  });
}

}  // namespace kernpick::detail
