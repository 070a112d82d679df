// oneDNN's convolution as a caller with plain NCHW tensors gets it: oneDNN computes in the formats
// that it prefers, and each call reorders both operands into them and the result out of them.
#include <oneapi/dnnl/dnnl.hpp>

#include <algorithm>
#include <memory>
#include <unordered_map>

#include "bench/contenders/contender.hpp"

namespace kernpick::benchmarks {
namespace {

using Dims = dnnl::memory::dims;
using Format = dnnl::memory::format_tag;
using Layout = dnnl::memory::desc;
using Arguments = std::unordered_map<int, dnnl::memory>;

// The input, the weights and the output, in the given formats.
struct Layouts {
  Layouts(const Conv2d& op, Format images, Format filters)
      : input({op.batch, op.in_channels, op.input.height, op.input.width}, f32, images),
        weights({op.groups, op.out_channels / op.groups, op.in_channels / op.groups,
                 op.filter.height, op.filter.width},
                f32, filters),
        output({op.batch, op.out_channels, op.output_size().height, op.output_size().width}, f32,
               images) {}

  static constexpr auto f32 = dnnl::memory::data_type::f32;
  Layout input;
  Layout weights;
  Layout output;
};

// `leading` is what comes before the geometry; `hint` is the forward pass, for a gradient.
template <class Primitive>
auto describe(const dnnl::engine& engine, const Conv2d& op, auto leading, const auto&... hint) {
  const Dims stride{op.stride.height, op.stride.width};
  const Dims gaps{op.dilation.height - 1, op.dilation.width - 1};
  const Dims padding{op.padding.height, op.padding.width};
  return std::apply(
      [&](const auto&... first) {
#if DNNL_VERSION_MAJOR >= 3
        return typename Primitive::primitive_desc{engine,  first..., stride, gaps,
                                                  padding, padding,  hint...};
#else
        return typename Primitive::primitive_desc{
            typename Primitive::desc{first..., stride, gaps, padding, padding}, engine, hint...};
#endif
      },
      leading);
}

class Convolution {
 public:
  Convolution(const Workload& workload, const Tensors& tensors) {
    const auto& op = std::get<Conv2d>(workload.op);
    const Operands<int> names = choose_primitive(op, workload.direction);
    const Layouts plain{op, Format::nchw, Format::goihw};
    const auto layouts = by_role(workload.direction, plain.input, plain.weights, plain.output);

    Arguments arguments{{names.first, operand(names.first, layouts.first, tensors.first)},
                        {names.second, operand(names.second, layouts.second, tensors.second)}};
    result_ = dnnl::memory{layouts.result, engine_};
    const dnnl::memory computed = as_preferred(names.result, result_);
    arguments[names.result] = computed;
    steps_.push_back({dnnl::primitive{description_.get()}, arguments});
    reorder(computed, result_);
  }

  void run() {
    for (const auto& [primitive, arguments] : steps_) primitive.execute(stream_, arguments);
    stream_.wait();
  }

  [[nodiscard]] std::vector<float> result() const {
    const auto* begin = static_cast<const float*>(result_.get_data_handle());
    const std::size_t count = result_.get_desc().get_size() / sizeof(float);
    return {begin, begin + count};
  }

  [[nodiscard]] std::string kernel() const { return description_.impl_info_str(); }

 private:
  struct Step {
    dnnl::primitive primitive;
    Arguments arguments;
  };

  // Returns oneDNN's names for the primitive's tensors.
  Operands<int> choose_primitive(const Conv2d& op, Direction direction) {
    const Layouts any{op, Format::any, Format::any};
    const std::tuple common{dnnl::algorithm::convolution_direct, any.input, any.weights,
                            any.output};
    const auto forward = describe<dnnl::convolution_forward>(
        engine_, op, std::tuple_cat(std::tuple{dnnl::prop_kind::forward_training}, common));
    if (direction == Direction::forward) {
      description_ = forward;
      return {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST};
    }
    if (direction == Direction::backward) {
      description_ = describe<dnnl::convolution_backward_data>(engine_, op, common, forward);
      return {DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_SRC};
    }
    description_ = describe<dnnl::convolution_backward_weights>(engine_, op, common, forward);
    return {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_WEIGHTS};
  }

  dnnl::memory operand(int name, const Layout& layout, const std::vector<float>& values) {
    const dnnl::memory plain{layout, engine_};
    std::copy_n(values.begin(), layout.get_size() / sizeof(float),
                static_cast<float*>(plain.get_data_handle()));
    dnnl::memory preferred = as_preferred(name, plain);
    reorder(plain, preferred);
    return preferred;
  }

  [[nodiscard]] dnnl::memory as_preferred(int name, const dnnl::memory& plain) const {
    const Layout preferred = description_.query_md(dnnl::query::exec_arg_md, name);
    return preferred == plain.get_desc() ? plain : dnnl::memory{preferred, engine_};
  }

  void reorder(const dnnl::memory& from, const dnnl::memory& to) {
    if (from == to) return;
    steps_.push_back({dnnl::reorder{from, to}, {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}});
  }

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  dnnl::primitive_desc description_;
  dnnl::memory result_;
  std::vector<Step> steps_;
};

bool accepts(const Workload& workload, const DeviceInfo& device) {
  return device.is_cpu && std::holds_alternative<Conv2d>(workload.op);
}

Call prepare(const Workload& workload, const Tensors& tensors) {
  const auto convolution = std::make_shared<Convolution>(workload, tensors);
  return {.run = [convolution] { convolution->run(); },
          .result = [convolution] { return convolution->result(); },
          .kernel = convolution->kernel()};
}

}  // namespace

Contender onednn_contender() { return {"onednn", accepts, prepare}; }

}  // namespace kernpick::benchmarks
