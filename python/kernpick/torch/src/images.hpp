// What pooling and resizing share.
#pragma once

#include "kernels.hpp"

namespace kernpick::aten {

// A tensor of images or volumes, which may lack its batch.
class Images {
 public:
  Images(at::IntArrayRef sizes, const Tensor& model, Index axes)
      : sizes_(sizes.vec()), axes_(axes), options_(model.options()), type_(layer_type({model})) {
    require(std::ssize(sizes) == axes + 2 || std::ssize(sizes) == axes + 1);
    if (std::ssize(sizes) == axes + 2) format_ = model.suggest_memory_format();
  }
  Images(const Tensor& tensor, Index axes) : Images(tensor.sizes(), tensor, axes) {}

  template <class Op>
  [[nodiscard]] Op describing(Op op) const {
    op.batch = std::ssize(sizes_) == axes_ + 2 ? sizes_[0] : 1;
    op.channels = sizes_.end()[-1 - axes_];
    if constexpr (std::is_same_v<Op, Pool3d>) {
      op.input = size();
    } else {
      op.input = {size().front(), size().back()};
    }
    op.type = type_;
    op.layout = layout_of(format_);
    return op;
  }

  template <class Op>
  [[nodiscard]] Values forward(const Op& op, const Tensor& input,
                               bool gives_indices = false) const {
    const Tensor output = resized(output_size_of(op), options_),
                 indices = gives_indices ? resized(output_size_of(op), options_.dtype(at::kLong))
                                         : Tensor{},
                 arranged = input.contiguous(format_);
    typename Forward<Op>::Args args{.input = memory(arranged), .output = memory(output)};
    if constexpr (requires { args.indices; }) args.indices = memory(indices);
    run_on<Forward<Op>>(input, op, args);
    return gives_indices ? Values{output, indices} : Values{output};
  }

  // Max pooling also needs its input, or its indices.
  template <class Op>
  [[nodiscard]] Tensor backward(const Op& op, const Tensor& grad_output,
                                const Tensor& saved = {}) const {
    require(grad_output.sizes() == at::IntArrayRef{sizes_with(output_size_of(op))} &&
            layer_type({grad_output}) == type_);
    Tensor grad_input = resized(size(), options_);
    const Tensor incoming = grad_output.contiguous(format_), arranged = contiguous(saved, format_);
    typename Backward<Op>::Args args{.grad_output = memory(incoming),
                                     .grad_input = memory(grad_input)};
    if constexpr (requires { args.input; }) args.input = memory(arranged);
    if constexpr (requires { args.indices; }) args.indices = memory(arranged);
    run_on<Backward<Op>>(grad_output, op, args);
    return grad_input;
  }

  [[nodiscard]] Ints size() const { return {sizes_.end() - axes_, sizes_.end()}; }

 private:
  template <class Op>
  static Ints output_size_of(const Op& op) try {
    if constexpr (std::is_same_v<Op, Pool3d>) {
      return op.output_size();
    } else if constexpr (requires { op.output; }) {
      return require(op.output.height > 0 && op.output.width > 0),
             Ints{op.output.height, op.output.width};
    } else {
      return {op.output_size().height, op.output_size().width};
    }
  } catch (const Error& error) {
    throw Unsupported{error.what()};
  }

  [[nodiscard]] Ints sizes_with(const Ints& size) const {
    Ints sizes = sizes_;
    std::ranges::copy(size, sizes.end() - axes_);
    return sizes;
  }
  [[nodiscard]] Tensor resized(const Ints& size, at::TensorOptions options) const {
    return at::empty(sizes_with(size), options, format_);
  }

  Ints sizes_;
  Index axes_;
  at::TensorOptions options_;
  DataType type_;
  at::MemoryFormat format_ = at::MemoryFormat::Contiguous;
};

inline Size2d pair_of(const Ints& sizes) {
  require(sizes.size() == 1 || sizes.size() == 2);
  return {sizes.front(), sizes.back()};
}

}  // namespace kernpick::aten
