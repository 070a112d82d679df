#include "ops/conv2d/sub_images.hpp"

namespace kernpick::detail::shared {
#include "conv/sub_images.h"
}

namespace kernpick::detail {
namespace {

void launch(Plan& plan, const Pass& pass, const char* kernel, const Images& whole,
            const Images& parts, Address from, Address to) {
  const shared::SubImages job{.items = parts.elements(),
                              .height = whole.size.height,
                              .width = whole.size.width,
                              .inner = divisor(whole.pixel_stride()),
                              .planes = divisor(whole.channels / whole.pixel_stride()),
                              .sub_height = divisor(parts.size.height),
                              .sub_width = divisor(parts.size.width),
                              .dilation_y = divisor(pass.geometry.y.dilation),
                              .dilation_x = divisor(pass.geometry.x.dilation),
                              .accumulate = pass.accumulate};
  const Address result = pass.direction == Direction::backward ? pass.input : pass.output;
  plan.launch(Program{"conv/sub_images.cl"}.storing({pass.type(), result.type}), kernel,
              Grid::covering(job.items, small_group(plan.device())), job, from, to);
}

}  // namespace

bool has_sub_images(const Pass& pass) {
  const Extent &y = pass.geometry.y, &x = pass.geometry.x;
  const auto divides = [](const Extent& axis) {
    return axis.stride == 1 && axis.padding % axis.dilation == 0 &&
           axis.dilation <= std::min(axis.input, axis.output);
  };
  return (y.dilation > 1 || x.dilation > 1) && divides(y) && divides(x);
}

Pass over_sub_images(Pass pass) {
  for (Extent* axis : {&pass.geometry.y, &pass.geometry.x}) {
    const Index count = axis->dilation;
    pass.batch *= count;
    *axis = {ceil_div(axis->input, count), axis->filter, ceil_div(axis->output, count),
             axis->padding / count};
  }
  return pass;
}

void in_sub_images(Plan& plan, const Pass& pass, const AddSteps<Pass>& add_steps) {
  const bool backward = pass.direction == Direction::backward;
  const auto source_of = backward ? &Pass::outputs : &Pass::inputs;
  const auto result_of = backward ? &Pass::inputs : &Pass::outputs;
  Pass inner = over_sub_images(pass);
  inner.accumulate = false;
  (backward ? inner.output : inner.input) =
      plan.allocate((inner.*source_of)().elements(), pass.type());
  (backward ? inner.input : inner.output) = plan.allocate((inner.*result_of)().elements());
  const Images source = (pass.*source_of)(), sources = (inner.*source_of)();
  const Images result = (pass.*result_of)(), results = (inner.*result_of)();
  launch(plan, pass, "deal_out", source, sources, source.base, sources.base);
  add_steps(plan, inner);
  launch(plan, pass, "collect", result, results, results.base, result.base);
}

}  // namespace kernpick::detail
