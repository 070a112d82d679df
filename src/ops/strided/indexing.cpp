// Gather, Scatter, and Embedding, which is one of each.
#include <kernpick/ops/embedding.hpp>
#include <kernpick/ops/gather.hpp>
#include <kernpick/ops/scatter.hpp>

#include "cores/copy.hpp"
#include "cores/strided/indexing.hpp"
#include "ops/strided/operands.hpp"

namespace kernpick {
namespace detail {
namespace {

// The job of all three. Embedding's tensors have other names.
struct IndexingJob : Invocation {
  std::array<Tensor, 3> input_indices_output;
  bool scatters;
  Indexing how;
  bool may_clear = false;  // the output is not state

  [[nodiscard]] Indexing indexing() const {
    const auto& [input, indices, output] = input_indices_output;
    Indexing whole = how;
    whole.input = strided(*this, input.name);
    whole.indices = strided(*this, indices.name);
    whole.output = strided(*this, output.name);
    return whole;
  }
};

template <auto gather, auto scatter>
void add_either(Plan& plan, const IndexingJob& job) {
  const Indexing indexing = job.indexing();
  if (job.may_clear) plan.require(support_program(plan.device(), {indexing.output.base.type}));
  if (job.may_clear && !job.accumulate)
    clear(plan, indexing.output.base, indexing.output.shape.count());
  (job.scatters ? scatter : gather)(plan, indexing);
}

template <class Op>
Definition<Op, IndexingJob> definition(std::string_view name, Fields (*fields)(Op&),
                                       const Arguments& forward,
                                       IndexingJob (*convert)(const Job<Op>&),
                                       std::initializer_list<std::string_view> examples) {
  return {.name = name,
          .fields = fields,
          .forward = forward,
          .convert = convert,
          .tensors =
              [](const IndexingJob& job, Precision) {
                return std::vector<Tensor>{job.input_indices_output.begin(),
                                           job.input_indices_output.end()};
              },
          .flops =
              [](const IndexingJob& job) {
                return job.input_indices_output[job.scatters ? 0 : 2].shape.count();
              },
          .families = strided_families<IndexingJob, add_either<add_gather, add_scatter>,
                                       add_either<add_gather_reference, add_scatter_reference>>,
          .examples = examples};
}

template <class Op>
Tensor indices_of(const Op& op, Index places) {
  if (op.indices.sizes.size() != op.input.sizes.size())
    refuse("the input has {} axes and the indices {}, and both need as many", op.input.sizes.size(),
           op.indices.sizes.size());
  const DataType type = op.indices.type.value_or(DataType::int64);
  require_index_type("indices_type", type);
  return reads("indices", shape_of("indices", op.indices), trial_indices(places)).of_type(type);
}

template <class Op>
Arguments strided_arguments() {
  using F = typename Op::ForwardArgs;
  return arguments_of<F>(
      {{{"input", &F::input}, {"indices", &F::indices}, {"output", &F::output}}});
}

IndexingJob job_of(const Job<Gather>& job) {
  const Gather& op = job.op;
  const Index axis = axis_of(op.input.sizes, op.axis);
  Axes sizes = op.input.sizes;
  const Tensor indices = indices_of(op, std::exchange(sizes[axis], 1));
  const Shape output = shape_of("output", op.output, broadcast(sizes, op.indices.sizes));
  return {job,
          {reads_any("input", op.input, op.type).in_part_if(true), indices,
           writes("output", output, {}).of_type(op.output.type.value_or(op.type))},
          false,
          {.axis = axis}};
}

IndexingJob job_of(const Job<Scatter>& job) {
  const Scatter& op = job.op;
  const Index axis = axis_of(op.output.sizes, op.axis), places = op.output.sizes[axis];
  const Tensor indices = indices_of(op, places);
  Axes sizes = broadcast(op.input.sizes, op.indices.sizes);
  if (sizes.size() != op.output.sizes.size())
    refuse("the input has {} axes and the output {}, and both need as many", sizes.size(),
           op.output.sizes.size());
  const Index positions = std::exchange(sizes[axis], places);
  shape_of("output", op.output, broadcast(sizes, op.output.sizes));
  Tensor output = reads_any("output", op.output, op.type).in_part_if(true);
  output.use = Tensor::Use::updated;
  output.tolerance = tolerance_of_totals(positions, false);
  return {job,
          {reads_any("input", op.input, op.type), indices, output},
          true,
          {.axis = axis, .accumulate = op.function == Scatter::Function::add}};
}

IndexingJob job_of(const Job<Embedding>& job) {
  const Embedding& op = job.op;
  require_index_type("indices_type", op.indices_type);
  if (op.padding_index >= op.vocabulary)
    refuse("padding_index is {}, and less than the vocabulary is needed", *op.padding_index);
  const DataType weights_type = op.weights_type.value_or(op.type);
  const Shape weights{op.vocabulary, op.size}, output{job.batch, op.size};
  const Tensor indices =
      reads("indices", {job.batch, 1}, trial_indices(op.vocabulary)).of_type(op.indices_type);
  Indexing how{.accumulate = job.accumulate, .counts_from_the_end = false};
  if (job.is_forward()) {
    return {job,
            {reads("weights", weights).of_type(weights_type).in_part_if(true), indices,
             writes("output", output, roundings(1))},
            false,
            how};
  }
  how.accumulate = true;
  how.skipped = op.padding_index.value_or(-1);
  return {job,
          {reads("grad_output", output), indices,
           writes("grad_weights", weights, tolerance_of_totals(job.batch, false))
               .of_type(weights_type)},
          true,
          how,
          true};
}

template <class Op>
Fields fields_with(Fields own, Op& op, bool needs_output) {
  own.push_back({"axis", &op.axis});
  return strided_fields(std::move(own),
                        {{"input", "input_strides", "input_type", &op.input, true},
                         {"indices", "indices_strides", "indices_type", &op.indices, true},
                         {"output", "output_strides", "output_type", &op.output, needs_output}},
                        &op.type);
}

Fields fields_of(Gather& op) { return fields_with({}, op, false); }

Fields fields_of(Scatter& op) {
  static constexpr auto functions = std::to_array<std::string_view>({"add", "copy"});
  return fields_with({{"function", Choice{&op.function, functions}}}, op, true);
}

Fields fields_of(Embedding& op) {
  return {required("batch", &op.batch),
          required("vocabulary", &op.vocabulary),
          required("size", &op.size),
          {"padding_index", &op.padding_index, 0},
          {"type", &op.type},
          {"weights_type", &op.weights_type},
          any_type("indices_type", &op.indices_type)};
}

Definition<Embedding, IndexingJob> embedding_definition() {
  using F = Embedding::ForwardArgs;
  using W = Embedding::BackpropWeightsArgs;
  auto made = definition<Embedding>(
      "embedding", fields_of,
      batched<F>({{{"indices", &F::indices}, {"weights", &F::weights}, {"output", &F::output}}}),
      job_of, {"batch=131 vocabulary=37 size=67 padding_index=0"});
  made.backprop_weights = batched<W>({{{"indices", &W::indices},
                                       {"grad_output", &W::grad_output},
                                       {"grad_weights", &W::grad_weights}}});
  return made;
}

}  // namespace
}  // namespace detail

const detail::Signature& Gather::signature() {
  static const auto* const made = detail::define(
      detail::definition<Gather>("gather", detail::fields_of, detail::strided_arguments<Gather>(),
                                 detail::job_of, {"axis=1 input=3x37x5 indices=3x11x5"}));
  return *made;
}

const detail::Signature& Scatter::signature() {
  static const auto* const made = detail::define(detail::definition<Scatter>(
      "scatter", detail::fields_of, detail::strided_arguments<Scatter>(), detail::job_of,
      {"axis=1 input=3x37x5 indices=3x37x1 output=3x11x5"}));
  return *made;
}

const detail::Signature& Embedding::signature() {
  static const auto* const made = detail::define(detail::embedding_definition());
  return *made;
}

Axes Gather::output_sizes() const { return detail::sizes_of_output(*this); }
std::size_t Gather::output_bytes() const { return detail::tensor_bytes(*this, "output"); }
std::size_t Embedding::indices_bytes() const { return detail::tensor_bytes(*this, "indices"); }
std::size_t Embedding::weights_bytes() const { return detail::tensor_bytes(*this, "weights"); }
std::size_t Embedding::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const Gather& op) { return detail::print(out, op); }
std::ostream& operator<<(std::ostream& out, const Scatter& op) { return detail::print(out, op); }
std::ostream& operator<<(std::ostream& out, const Embedding& op) { return detail::print(out, op); }

}  // namespace kernpick
