// Attention as products on the matrix core, with a pass over the scores between them. The scores
// are in scratch, for as many samples at a time as it holds.
#include <algorithm>

#include "cores/gemm/product.hpp"
#include "cores/rows.hpp"
#include "ops/attention/attention.hpp"

namespace kernpick::detail {
namespace {

Index pitch_of(const Attention& op) { return round_up(op.keys, 8); }
Index scores_of_a_sample(const Attention& op) {
  return volume({op.heads, op.queries, pitch_of(op)});
}

// Of the scores, and in the gradient of their slopes too. Sums are float32, and operands may not
// be.
struct Squares {
  Address sums, operands;
};

// Those before the pass over the scores, and those after it. A key head's queries are one matrix.
std::vector<Product> products_of(const AttentionJob& job, const Attention& op, Index first_sample,
                                 Index samples, const Squares& scores, const Squares& slopes) {
  const AttentionLayout layout{op};
  const Index count = samples * layout.key_heads;
  const auto view = [&](const Operand& of, const char* tensor) {
    const Index group = of.heads.size / layout.key_heads;
    const Address base = job[tensor] + first_sample * of.batch.stride;
    const Axis rows{{group, of.heads.stride}, of.rows};
    if (layout.key_heads == 1) return View{base, rows, {of.columns}, of.batch.stride};
    return View{
        base, rows, {of.columns}, group * of.heads.stride, {layout.key_heads, of.batch.stride}};
  };
  const auto square = [&](Address base) {
    return View::dense(base, layout.group * op.queries, op.keys, pitch_of(op));
  };
  const Epilogue result{.accumulate = job.accumulate};
  const View query = view(layout.query, "query"), key = view(layout.key, "key"),
             value = view(layout.value, "value");
  const Product compared{count, query, key.transposed(), square(scores.sums)};
  if (job.is_forward())
    return {compared,
            {count, square(scores.operands), value, view(layout.output, "output"), result}};
  const View gradient = view(layout.output, "grad_output");
  return {
      compared,
      {count, gradient, value.transposed(), square(slopes.sums)},
      {count, square(scores.operands).transposed(), gradient, view(layout.value, "grad_value"),
       result},
      {count, square(slopes.operands), key, view(layout.query, "grad_query"), result},
      {count, square(slopes.operands).transposed(), query, view(layout.key, "grad_key"), result}};
}

std::vector<Product> tuned_products(const AttentionJob& job) {
  const Squares anywhere{{}, {.type = job.type}};
  return products_of(job, job.tuned, 0, job.tuned.batch, anywhere, anywhere);
}

void add_steps(Plan& plan, const AttentionJob& job, const std::vector<MainLoop>& loops) {
  const Attention& op = job.op;
  const Teams teams = teams_for(plan.device(), job.tuned.keys, job.type).back().sharing(op.keys, 8);
  const Program program = Program{"attention/weights.cl"}.storing({job.type});
  const Address means = job.is_forward()
                            ? Address{}
                            : find_means(plan, job, teams.specialised(program, plan.device()));
  // Half is left for the products' own copies. A CPU's scores should stay in its caches.
  const Index floats =
      volume({scores_of_a_sample(op), job.is_forward() ? 1 : 2, is_narrow(job.type) ? 3 : 2});
  const Index most = plan.device().is_cpu ? (Index{1} << 21) / floats : op.batch;
  const Index samples =
      equal_piece(op.batch, std::max<Index>(std::min(plan.room_for(floats), most), 1));
  const auto allocate = [&] {
    const Index elements = volume({samples, scores_of_a_sample(op)});
    const Address sums = plan.allocate(elements);
    return Squares{sums, is_narrow(job.type) ? plan.allocate(elements, job.type) : sums};
  };
  const Squares scores = allocate(), slopes = job.is_forward() ? Squares{} : allocate();
  const std::vector<Product> tuned = tuned_products(job);
  for (Index first = 0; first < op.batch; first += samples) {
    const Index count = std::min(samples, op.batch - first);
    std::vector<Product> products = products_of(job, op, first, count, scores, slopes);
    const auto multiply = [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        products[i].tuned = &tuned[i];
        loops[i].multiply(plan, products[i]);
      }
    };
    const auto weigh = [&](const char* kernel, auto... tensors) {
      with_settings(job, packed(job), [&](const auto&... settings) {
        teams.launch(plan, program, kernel, count * op.heads * op.queries, op.keys,
                     int32(first * op.key_heads.value_or(op.heads)), int32(pitch_of(op)),
                     settings..., tensors...);
      });
    };
    const std::size_t before = products.size() / 2;
    multiply(0, before);
    if (job.is_forward()) {
      weigh("weigh", scores.sums, scores.operands, job["log_sum_exp"]);
    } else {
      weigh("weigh_with_slopes", job["log_sum_exp"], means, scores.sums, slopes.sums,
            scores.operands, slopes.operands);
    }
    multiply(before, products.size());
  }
}

// The first that a standard search would try. The thin loops need one stride each way, which the
// rows of several heads lose in a shorter call.
std::optional<MainLoop> best_guess(const Product& product, const Target& target, bool stays_plain) {
  for (const MainLoopFamily& family : main_loop_families) {
    const bool is_thin = family.patches == Patching::none && family.name != "packed";
    if (!target.allows(family.name) || !(family.is_general || (is_thin && stays_plain))) continue;
    for (const MainLoop& loop : family.list(product, target).list) {
      if (loop.standard) return loop;
    }
  }
  return std::nullopt;
}

}  // namespace

CandidateList<AttentionJob> products_candidates(const AttentionJob& tuned, const Target& target) {
  const bool stays_plain = AttentionLayout{tuned.op}.group == 1 || tuned.op.queries == 1;
  std::vector<MainLoop> loops;
  for (const Product& product : tuned_products(tuned)) {
    const std::optional<MainLoop> loop = best_guess(product, target, stays_plain);
    if (!loop) return {.declined = "each main loop that it could run is switched off"};
    loops.push_back(*loop);
  }
  return {
      {{"", true, [loops](Plan& plan, const AttentionJob& job) { add_steps(plan, job, loops); }}}};
}

}  // namespace kernpick::detail
