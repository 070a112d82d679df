// Runs a family that knows only float32 and NCHW on any other pass, through copies in scratch.
#include "cores/map.hpp"
#include "ops/conv2d/pass.hpp"

namespace kernpick::detail {
namespace {

bool is_in_nchw_order(const Images& images) {
  return !images.is_channels_last() || images.channels == 1 || area(images.size) == 1;
}

// One of a pass's tensors.
struct Part {
  Address Pass::*member;
  Images images;
  bool is_result;

  [[nodiscard]] bool is_plain() const {
    return images.base.type == DataType::float32 && is_in_nchw_order(images);
  }
};

std::vector<Part> parts_of(const Pass& pass) {
  const bool backward = pass.direction == Direction::backward;
  const bool weights = pass.direction == Direction::backprop_weights;
  std::vector<Part> parts{{&Pass::input, pass.inputs(), backward},
                          {&Pass::weights, pass.filters(), weights},
                          {&Pass::output, pass.outputs(), !backward && !weights}};
  const Index biases = (backward ? pass.inputs() : pass.outputs()).channels;
  if (pass.bias) parts.push_back({&Pass::bias, {pass.bias, 1, biases, 1, Layout::nchw}, weights});
  return parts;
}

void copy_in(Plan& plan, const Images& from, Address to) {
  if (is_in_nchw_order(from)) return convert(plan, from.base, to, from.elements());
  gather_into(plan,
              View::dense(from.base, area(from.size), from.channels, from.channels).transposed(),
              from.count, to, false);
}

void copy_out(Plan& plan, Address from, const Images& to, bool accumulate) {
  if (is_in_nchw_order(to)) return convert(plan, from, to.base, to.elements(), accumulate);
  gather_into(plan, View::dense(from, to.channels, area(to.size), area(to.size)).transposed(),
              to.count, to.base, accumulate);
}

void add_converted(Plan& plan, const Pass& pass, const AddSteps<Pass>& add_steps) {
  const std::vector<Part> parts = parts_of(pass);
  const bool writes_copies = std::ranges::any_of(
      parts, [](const Part& part) { return part.is_result && !part.is_plain(); });
  Pass plain = pass;
  plain.layout = Layout::nchw;
  plain.accumulate = pass.accumulate && !writes_copies;
  for (const Part& part : parts) {
    if (part.is_result ? !writes_copies : part.is_plain()) continue;
    plain.*part.member = plan.allocate(part.images.elements());
    if (!part.is_result) copy_in(plan, part.images, plain.*part.member);
  }
  add_steps(plan, plain);
  for (const Part& part : parts) {
    if (part.is_result && writes_copies)
      copy_out(plan, plain.*part.member, part.images, pass.accumulate);
  }
}

}  // namespace

CandidateList<Pass> converting_candidates(const Pass& pass, const Target& target,
                                          const Family<Pass>& family) {
  if (pass.type() == DataType::float32 && pass.layout == Layout::nchw)
    return family.candidates(pass, target);
  Pass plain = pass;
  plain.layout = Layout::nchw;
  for (const Part& part : parts_of(pass)) (plain.*part.member).type = DataType::float32;
  CandidateList<Pass> found = family.candidates(plain, target);
  // The copies cost more than a depthwise filter's own work, and the block loops are out of reach.
  const bool is_outclassed =
      (target.allows("channels") && !channels_candidates(pass, target).list.empty()) ||
      (runs_on_block_loops(pass.type(), target) && !has_tiny_groups(pass.geometry));
  for (CandidateFor<Pass>& candidate : found.list) {
    candidate.standard = candidate.standard && !is_outclassed;
    candidate.add_steps = [inner = candidate.add_steps](Plan& plan, const Pass& each) {
      add_converted(plan, each, inner);
    };
  }
  return found;
}

}  // namespace kernpick::detail
