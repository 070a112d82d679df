#include "ops/attention/attention.hpp"

#include <algorithm>
#include <cmath>

#include "ops/definition.hpp"

namespace kernpick {
namespace detail {
namespace {

constexpr Index most_depth = 256;

// Its rows may be one and the same, as those of a mask of padding are.
Operand mask_of(const Attention& op) {
  if (!op.mask) return {};
  MatrixStrides strides = op.mask_strides;
  const bool has_one_row = strides.row == 0;
  if (has_one_row) strides.row.reset();
  Operand mask = Operand::laid_out("mask", op.batch, op.heads, strides,
                                   {has_one_row ? 1 : op.queries, op.keys});
  if (has_one_row) mask.rows = {op.queries, 0};
  return mask;
}

float scale_of(const Attention& op) {
  return op.scale.value_or(1 / std::sqrt(static_cast<float>(op.depth)));
}

float kept_by(float dropout) { return dropout < 1 ? 1 / (1 - dropout) : 0; }

void add_reference(Plan& plan, const AttentionJob& job) {
  const Attention& op = job.op;
  const AttentionLayout layout{op};
  const Index group = std::min(small_group(plan.device()), round_up(op.depth, 32));
  const auto launch = [&](const char* kernel, Index own, Index others, auto... tensors) {
    with_settings(job, packed(job), [&](const auto&... settings) {
      plan.launch_in_pieces(Program{"reference/attention.cl"}.storing({job.type}), kernel,
                            {op.batch * layout.key_heads * own * ceil_div(op.depth, group), group},
                            4 * others * op.depth, settings..., job["query"], job["key"],
                            job["value"], tensors...);
    });
  };
  const Index queries = layout.group * op.queries;
  if (job.is_forward())
    return launch("forward", queries, op.keys, job["output"], job["log_sum_exp"]);
  launch("of_queries", queries, op.keys, job["grad_output"], job["output"], job["log_sum_exp"],
         job["grad_query"]);
  launch("of_keys", op.keys, queries, job["grad_output"], job["output"], job["log_sum_exp"],
         job["grad_key"], job["grad_value"]);
}

std::vector<Tensor> tensors_of(const AttentionJob& job, Precision precision) {
  using Use = Tensor::Use;
  const Attention& op = job.op;
  const AttentionLayout layout{op};
  const Shape query = layout.query.shape(), key = layout.key.shape(), value = layout.value.shape(),
              output = layout.output.shape();
  const Shape of_rows{op.batch, op.heads, op.queries};
  // A trial's logits have a deviation of about 1, whatever the scale.
  const float gain =
      std::max(std::abs(scale_of(op)) * std::sqrt(static_cast<float>(op.depth)), 1.0F);
  const auto keys = static_cast<float>(std::max<Index>(op.keys, 1));
  // The weights are operands, and are rounded as such.
  const double rounding =
      std::max(kept_by(op.dropout), 1.0F) * (is_narrow(job.type)            ? spacing_of(job.type)
                                             : precision == Precision::tf32 ? 0x1p-8
                                                                            : 2e-5);
  // Of so many terms. A trial's weights are about 1 / keys each, and a few far larger.
  const auto of_sum = [&](Index terms, double factor) {
    return Tolerance{
        0x1p-22 + factor * rounding * (32 + 2 * std::sqrt(static_cast<double>(terms))) / keys,
        2e-5};
  };
  std::vector<Tensor> all{reads("query", query, {-2 / gain, 2 / gain}), reads("key", key),
                          reads("value", value),
                          reads("mask", layout.mask.shape())
                              .in_part_if(op.causal || op.lengths)
                              .only_if(op.mask, Use::forbidden),
                          reads("lengths", {op.batch}, {0, keys + 1})
                              .of_type(DataType::int32)
                              .only_if(op.lengths, Use::forbidden)};
  if (job.is_forward()) {
    Tensor log_sum_exp =
        writes("log_sum_exp", of_rows, {precision == Precision::tf32 ? 0x1p-7 : 1e-4});
    log_sum_exp.if_empty = -INFINITY;
    all.insert(
        all.end(),
        {writes("output", output, {rounding, 2e-5}),
         std::move(log_sum_exp).of_type(DataType::float32).only_if(job.gives("log_sum_exp"))});
    return all;
  }
  const Index queries = layout.group * op.queries;
  all.insert(all.end(), {reads("grad_output", output), reads("output", output),
                         reads("log_sum_exp", of_rows, {std::log(keys), std::log(keys) + 1})
                             .of_type(DataType::float32),
                         writes("grad_query", query, of_sum(op.keys, gain)),
                         writes("grad_key", key, of_sum(queries, 2)),
                         writes("grad_value", value, of_sum(queries, 1))});
  return all;
}

void require_valid_attention(const Attention& op, Direction /*direction*/) {
  if (op.depth > most_depth) refuse("depth is {}, and at most {} is allowed", op.depth, most_depth);
  if (op.heads % op.key_heads.value_or(1) != 0)
    refuse("heads is {}, and a multiple of key_heads ({}) is needed", op.heads, *op.key_heads);
  if (!std::isfinite(scale_of(op)))
    refuse("scale is {}, and a finite number is needed", scale_of(op));
  require_between("dropout", op.dropout, 0, 1);
}

Index flops_of(const AttentionJob& job) {
  const Attention& op = job.op;
  const Index hidden = op.causal && op.queries == op.keys ? op.queries * (op.queries - 1) / 2 : 0;
  return volume(
      {job.is_forward() ? 4 : 10, op.batch, op.heads, op.queries * op.keys - hidden, op.depth});
}

Fields fields_of(Attention& op) {
  return joined({{required("batch", &op.batch),
                  {"heads", &op.heads, 1},
                  varying(required("queries", &op.queries)),
                  varying(required("keys", &op.keys)),
                  required("depth", &op.depth),
                  {"key_heads", &op.key_heads, 1},
                  {"causal", &op.causal},
                  {"lengths", &op.lengths},
                  {"mask", &op.mask},
                  {"scale", &op.scale},
                  {"dropout", &op.dropout}},
                 STRIDE_FIELDS(op, query_strides),
                 STRIDE_FIELDS(op, key_strides),
                 STRIDE_FIELDS(op, value_strides),
                 STRIDE_FIELDS(op, output_strides),
                 STRIDE_FIELDS(op, mask_strides),
                 {{"type", &op.type}}});
}

std::vector<Family<AttentionJob>> families(Direction /*direction*/) {
  return {{"fused", fused_candidates},
          {"products", products_candidates},
          {reference_name, always<AttentionJob, add_reference>}};
}

constexpr Scalar position{"position", false, {{{.integer = 0}, {.integer = 3}}}, [](Number given) {
                            require_at_least(".position", given.integer, 0);
                          }};

Definition<Attention> definition() {
  using F = Attention::ForwardArgs;
  using B = Attention::BackwardArgs;
  return {.name = "attention",
          .fields = fields_of,
          .forward = batched<F>({.tensors = {{"query", &F::query},
                                             {"key", &F::key},
                                             {"value", &F::value},
                                             {"output", &F::output},
                                             {"log_sum_exp", &F::log_sum_exp},
                                             {"mask", &F::mask},
                                             {"lengths", &F::lengths}},
                                 .sizes = {{"queries", &F::queries}, {"keys", &F::keys}},
                                 .scalars = {{position, &F::position}, {random_seed, &F::seed}},
                                 .training = &F::training}),
          .backward = batched<B>({.tensors = {{"grad_output", &B::grad_output},
                                              {"query", &B::query},
                                              {"key", &B::key},
                                              {"value", &B::value},
                                              {"output", &B::output},
                                              {"log_sum_exp", &B::log_sum_exp},
                                              {"grad_query", &B::grad_query},
                                              {"grad_key", &B::grad_key},
                                              {"grad_value", &B::grad_value},
                                              {"mask", &B::mask},
                                              {"lengths", &B::lengths}},
                                  .sizes = {{"queries", &B::queries}, {"keys", &B::keys}},
                                  .scalars = {{position, &B::position}, {random_seed, &B::seed}},
                                  .training = &B::training}),
          .require_valid = require_valid_attention,
          .tensors = tensors_of,
          .flops = flops_of,
          .families = families,
          .examples = {"batch=2 heads=4 queries=37 keys=67 depth=20 key_heads=2 causal=true "
                       "lengths=true mask=true dropout=0.25"}};
}

}  // namespace

AttentionLayout::AttentionLayout(const Attention& op)
    : key_heads(op.key_heads.value_or(op.heads)),
      group(op.heads / key_heads),
      query(
          Operand::laid_out("query", op.batch, op.heads, op.query_strides, {op.queries, op.depth})),
      key(Operand::laid_out("key", op.batch, key_heads, op.key_strides, {op.keys, op.depth})),
      value(Operand::laid_out("value", op.batch, key_heads, op.value_strides, {op.keys, op.depth})),
      output(Operand::laid_out("output", op.batch, op.heads, op.output_strides,
                               {op.queries, op.depth})),
      mask(mask_of(op)) {}

shared::Attending packed(const AttentionJob& job) {
  const Attention& op = job.op;
  const AttentionLayout layout{op};
  const float dropout = job.training ? op.dropout : 0;
  return {.batch = op.batch,
          .keys = op.keys,
          .depth = op.depth,
          .key_heads = divisor(layout.key_heads),
          .group = divisor(layout.group),
          .queries = divisor(op.queries),
          .query = layout.query.strides(),
          .key = layout.key.strides(),
          .value = layout.value.strides(),
          .output = layout.output.strides(),
          .mask = layout.mask.strides(),
          .causal = op.causal,
          .accumulate = job.accumulate,
          .scale = scale_of(op),
          .threshold = static_cast<std::uint32_t>(std::min(dropout * 0x1p32, 0x1p32 - 1)),
          .kept = kept_by(dropout)};
}

Address find_means(Plan& plan, const AttentionJob& job, const Program& program) {
  const Index rows = job.batch * job.op.heads * job.op.queries;
  const Address means = plan.allocate(rows);
  plan.launch(program, "find_means", Grid::covering(rows, small_group(plan.device())), packed(job),
              int32(rows), job["grad_output"], job["output"], means);
  return means;
}

}  // namespace detail

const detail::Signature& Attention::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t Attention::query_bytes() const { return detail::tensor_bytes(*this, "query"); }
std::size_t Attention::key_bytes() const { return detail::tensor_bytes(*this, "key"); }
std::size_t Attention::output_bytes() const { return detail::tensor_bytes(*this, "output"); }
std::size_t Attention::log_sum_exp_bytes() const {
  return detail::tensor_bytes(*this, "log_sum_exp");
}

std::ostream& operator<<(std::ostream& out, const Attention& op) { return detail::print(out, op); }

}  // namespace kernpick
