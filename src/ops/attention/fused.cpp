// Attention in passes that keep only a block of scores at a time.
#include <algorithm>

#include "cores/gemm/waves.hpp"
#include "ops/attention/attention.hpp"

namespace kernpick::detail {
namespace {

// As kernels/attention/matrix.cl numbers them.
enum class FusedPass { forward, of_queries, of_keys };

// A group's block of scores.
struct Block {
  Index rows, columns, threads;
  Index bands = 1;  // of the results' depth, each for a group of its own
};

// How many arrays of each kind a pass keeps.
struct Needs {
  explicit Needs(FusedPass pass)
      : scores(pass == FusedPass::forward ? 1 : 2), sums(pass == FusedPass::of_keys ? 2 : 1) {}

  // For one of a group's rows.
  [[nodiscard]] Index floats(Index columns, Index depth) const {
    return scores * columns + sums * depth;
  }

  Index scores, sums;  // it also holds a matrix for each array of scores
};

struct FusedLoop {
  std::string name;
  Program program;
  std::function<std::optional<Block>(Needs)> block_for;
  bool standard = true;
};

// One pass of a call.
class Launcher {
 public:
  Launcher(Plan& plan, const AttentionJob& job, const FusedLoop& loop, FusedPass pass)
      : plan_(plan),
        job_(job),
        block_(loop.block_for(Needs{pass}).value()),
        program_(loop.program
                     .with({{"PASS", static_cast<Index>(pass)},
                            {"ROWS", block_.rows},
                            {"COLUMNS", block_.columns},
                            {"COLUMN_BLOCKS", block_.columns / 64},
                            {"THREADS", block_.threads},
                            {"BANDS", block_.bands},
                            {"MASKS", job.op.mask},
                            {"DROPS", job.op.dropout > 0}})
                     .storing({job.type})) {
    const AttentionLayout layout{job.op};
    const Index queries = layout.group * job.op.queries;
    blocks_ = ceil_div(pass == FusedPass::of_keys ? job.op.keys : queries, block_.rows);
    others_ = pass == FusedPass::of_keys ? queries : job.op.keys;
    groups_ = job.op.batch * layout.key_heads * blocks_ * block_.bands;
  }

  [[nodiscard]] const Program& program() const { return program_; }

  // In whole blocks: all the keys, or as many as give each core about two groups.
  [[nodiscard]] Index stretch_length() const {
    constexpr Index least_blocks = 2;
    const Index stretches = std::max<Index>(2 * plan_.device().cores / groups_, 1);
    return block_.columns * std::max(ceil_div(others_, stretches * block_.columns), least_blocks);
  }

  void launch(const shared::Attending& sizes, Index stretches, const auto&... arguments) const {
    const Index terms = ceil_div(block_.rows * others_ * job_.op.depth, 16 * stretches);
    with_settings(job_, sizes, [&](const auto&... settings) {
      plan_.launch_in_pieces(program_, "pass", {groups_ * stretches, block_.threads}, terms,
                             divisor(blocks_), divisor(stretches), settings..., job_["query"],
                             job_["key"], job_["value"], arguments...);
    });
  }

 private:
  Plan& plan_;
  const AttentionJob& job_;
  Block block_;
  Program program_;
  Index blocks_ = 0, others_ = 0, groups_ = 0;
};

void add_forward(Plan& plan, const AttentionJob& job, const FusedLoop& loop) {
  const Attention& op = job.op;
  const Launcher pass{plan, job, loop, FusedPass::forward};
  const Index length = std::min(pass.stretch_length(), op.keys),
              stretches = ceil_div(op.keys, length), rows = op.batch * op.heads * op.queries;
  if (stretches == 1)
    return pass.launch(packed(job), 1, int32(length), int32(rows), job["output"],
                       job["log_sum_exp"]);

  const Address parts = plan.allocate(stretches * rows * op.depth, job.type),
                logs = plan.allocate(stretches * rows);
  shared::Attending in_parts = packed(job);
  in_parts.output =
      Operand::laid_out("parts", op.batch, op.heads, {}, {op.queries, op.depth}).strides();
  in_parts.accumulate = false;
  pass.launch(in_parts, stretches, int32(length), int32(rows), parts, logs);
  plan.launch(pass.program(), "join_stretches",
              Grid::covering(rows * op.depth, small_group(plan.device())), packed(job),
              int32(stretches), int32(rows), parts, logs, job["output"], job["log_sum_exp"]);
}

void add_backward(Plan& plan, const AttentionJob& job, const FusedLoop& loop) {
  const Launcher of_queries{plan, job, loop, FusedPass::of_queries},
      of_keys{plan, job, loop, FusedPass::of_keys};
  const Address means = find_means(plan, job, of_queries.program());
  of_queries.launch(packed(job), 1, job["grad_output"], job["log_sum_exp"], means,
                    job["grad_query"]);
  of_keys.launch(packed(job), 1, job["grad_output"], job["log_sum_exp"], means, job["grad_key"],
                 job["grad_value"]);
}

FusedLoop cpu_loop(const Attention& op, const Device& device) {
  return {"cpu",
          Program{"attention/cpu.cl",
                  {{"DEPTH", round_up(op.depth, 32)},
                   {"AT_ONCE", device.vector_width >= 16 ? 8 : 4},
                   {"STAND_IN", false}}},
          [](Needs) {
            return Block{64, 64, 1};
          }};
}

// With as many rows to a work-item as leave its sums and scores in registers.
FusedLoop portable_loop(Index depth, const Device& device) {
  return {"tiles", Program{"attention/tiles.cl", {{"DEPTH", depth}, {"STAND_IN", false}}},
          [=](Needs needs) -> std::optional<Block> {
            constexpr Index abreast = 16, columns = 64;
            const Index threads = small_group(device);
            const Index budget = device.registers == RegisterBudget::large    ? 96
                                 : device.registers == RegisterBudget::medium ? 64
                                                                              : 8;
            for (const Index own_rows : {4, 2, 1}) {
              const Index rows = threads / abreast * own_rows;
              if (rows > 0 &&
                  (own_rows == 1 || own_rows * needs.floats(columns, depth) / abreast <= budget) &&
                  (rows + 24) * columns * float_bytes <= device.local_memory_bytes)
                return Block{rows, columns, threads};
            }
            return std::nullopt;
          }};
}

constexpr Index most_floats_of_a_lane = 192;  // on NVIDIA's GPUs, of 255 registers

// Two strips to a warp halve its reads of local memory, and one leaves room for more warps.
FusedLoop mma_loop(Index depth, const Device& device, Index most_strips, Index most_columns) {
  return {fmt::format("mma-{}x{}", 64 * most_strips, most_columns),
          Program{"attention/mma.cl",
                  {{"DEPTH", depth}, {"STAND_IN", device.has_stand_ins}, {"NEEDS_SM_90A", false}}},
          [=](Needs needs) -> std::optional<Block> {
            constexpr Index local_memory_bytes = 96 << 10;
            for (Index strips = most_strips; strips >= 1; --strips) {
              for (Index columns = most_columns; columns >= 32; columns /= 2) {
                const Index rows = 64 * strips;
                if (strips * needs.floats(columns, depth) / 2 <= most_floats_of_a_lane &&
                    (needs.scores * rows + 4 * columns) * depth * 2 <= local_memory_bytes)
                  return Block{rows, columns, 128};
              }
            }
            return std::nullopt;
          }};
}

// Each four warps take 64 rows. More rows share each block of keys, and fewer let groups overlap.
FusedLoop wgmma_loop(Index depth, const Device& device, Index rows, Index columns) {
  return {fmt::format("wgmma-{}x{}", rows, columns),
          Program{"attention/wgmma.cl",
                  {{"DEPTH", depth},
                   {"DEPTH_BLOCKS", depth / 64},
                   {"STAND_IN", device.has_stand_ins},
                   {"NEEDS_SM_90A", !device.has_stand_ins}}},
          [=](Needs needs) -> std::optional<Block> {
            constexpr Index local_memory_bytes = 224 << 10;
            if (needs.floats(columns, depth) / 2 > most_floats_of_a_lane ||
                (needs.scores * rows + 4 * columns) * depth * 2 > local_memory_bytes)
              return std::nullopt;
            return Block{rows, columns, 2 * rows};
          }};
}

FusedLoop waves_loop(Index depth, const Device& device, const WaveAtom& atom) {
  const Program program{fmt::format("attention/waves_{}.cl", atom.kernel),
                        {{"DEPTH", depth},
                         atom.variant,
                         {"STAND_IN", device.has_stand_ins},
                         {"LARGE_REGISTER_FILE", !atom.is_amd && !device.has_stand_ins}}};
  return {std::string{atom.family}, program, [=](Needs needs) -> std::optional<Block> {
            constexpr Index columns = 32;
            const Index most_floats = atom.is_amd ? 128 : atom.lanes == 8 ? 96 : 64;
            const auto fits = [&](Index band) {
              return depth % band == 0 &&
                     needs.floats(columns, band) * atom.columns / atom.lanes <= most_floats;
            };
            const Index band = fits(depth) ? depth : fits(128) ? 128 : fits(64) ? 64 : 32;
            for (const Index rows : {64, 32}) {
              const Index threads = rows / atom.columns * atom.lanes;
              if (threads <= device.max_work_group &&
                  (needs.scores * rows * depth + (rows + 2 * columns) * columns) * 2 <=
                      std::min<Index>(device.local_memory_bytes, 64 << 10))
                return Block{rows, columns, threads, depth / band};
            }
            return std::nullopt;
          }};
}

// The best guess is first.
std::vector<FusedLoop> loops_for(const AttentionJob& job, const Target& target) {
  const Device& device = target.device;
  if (device.is_cpu) return {cpu_loop(job.op, device)};
  const Index depth = round_up(job.op.depth, 64);
  std::vector<FusedLoop> loops;
  if (is_narrow(job.type) && device.has(Atom::hopper) && target.allows("wgmma")) {
    for (const auto& [rows, columns] : {std::pair{128, 64}, {64, 64}, {128, 128}, {64, 128}})
      loops.push_back(wgmma_loop(depth, device, rows, columns));
  }
  if (is_narrow(job.type) && device.has(Atom::nvidia_16_bits) && target.allows("mma")) {
    loops.push_back(mma_loop(depth, device, 2, 64));
    loops.push_back(mma_loop(depth, device, 1, 64));
  }
  if (const auto atom = wave_atom_for(job.type, target)) {
    loops.push_back(waves_loop(depth, device, *atom));
    // Intel's compiler spills registers in the others.
    loops.back().standard = atom->is_amd || (job.is_forward() && depth == 64);
  }
  loops.push_back(portable_loop(depth, device));
  return loops;
}

}  // namespace

CandidateList<AttentionJob> fused_candidates(const AttentionJob& tuned, const Target& target) {
  CandidateList<AttentionJob> candidates{
      .declined = "no block fits the device's work-groups and local memory"};
  const std::vector<FusedPass> passes =
      tuned.is_forward() ? std::vector{FusedPass::forward}
                         : std::vector{FusedPass::of_queries, FusedPass::of_keys};
  for (const FusedLoop& loop : loops_for(tuned, target)) {
    if (!std::ranges::all_of(
            passes, [&](FusedPass pass) { return loop.block_for(Needs{pass}).has_value(); }))
      continue;
    // We have not run AMD's and Intel's loops on the hardware, so the portable one stands by.
    const bool is_outclassed =
        loop.name == "tiles" && !candidates.list.empty() && target.device.has(Atom::nvidia_16_bits);
    candidates.list.push_back(
        {loop.name, loop.standard && !is_outclassed, [loop](Plan& plan, const AttentionJob& job) {
           (job.is_forward() ? add_forward : add_backward)(plan, job, loop);
         }});
  }
  return candidates;
}

}  // namespace kernpick::detail
