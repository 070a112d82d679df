// Normalisations and softmax. The library keeps their weights and statistics in float32.
#include "kernels.hpp"

namespace kernpick::aten {
namespace {

using Wanted = std::array<bool, 3>;  // the gradients of the input, the weights and the bias

Tensor floats(const Tensor& beside, at::IntArrayRef sizes) {
  return beside.new_empty(sizes, at::kFloat);
}

void require_each_has(Index count, std::initializer_list<Tensor> tensors) {
  for (const Tensor& each : tensors) require(!each.defined() || each.numel() == count);
}

struct Gradients {
  Gradients(const Tensor& arranged, at::IntArrayRef sizes, Wanted wanted)
      : input(at::empty_like(arranged)),
        weights(wanted[1] ? floats(arranged, sizes) : Tensor{}),
        bias(wanted[2] ? floats(arranged, sizes) : Tensor{}),
        has_input(wanted[0]) {}

  [[nodiscard]] Values as_types_of(const Tensor& parameter) const {
    const auto rounded = [&](const Tensor& each) {
      return each.defined() && parameter.defined() ? each.to(parameter.scalar_type()) : each;
    };
    return {has_input ? input : Tensor{}, rounded(weights), rounded(bias)};
  }

  Tensor input, weights, bias;
  bool has_input;
};

BatchNorm over_the_batch(const Tensor& input, bool is_training, double epsilon) {
  require(input.dim() >= 2 && input.numel() > 0);
  const Index pixels = input.numel() / input.size(0) / input.size(1),
              width = input.dim() > 2 ? input.size(-1) : 1;
  return {.batch = input.size(0),
          .channels = input.size(1),
          .input = {pixels / width, width},
          .epsilon = static_cast<float>(epsilon),
          .type = layer_type({input}),
          .layout = layout_of(input.suggest_memory_format()),
          .saves_statistics = is_training};
}

Values normalise_batch(const Tensor& self, const Tensor& weights, const Tensor& bias,
                       const Tensor& running_mean, const Tensor& running_variance, bool is_training,
                       double momentum, double epsilon) {
  BatchNorm op = over_the_batch(self, is_training, epsilon);
  op.momentum = static_cast<float>(momentum);
  require_each_has(op.channels, {weights, bias, running_mean, running_variance});
  const Tensor input = self.contiguous(self.suggest_memory_format()),
               output = at::empty_like(input), mean = in_float32(running_mean),
               variance = in_float32(running_variance);
  const Tensor saved_mean = floats(self, is_training ? op.channels : 0),
               saved_inverse_std = at::empty_like(saved_mean);
  run_on<Forward<BatchNorm>>(
      self, op,
      {.input = memory(input),
       .weights = memory(in_float32(weights)),
       .bias = memory(in_float32(bias)),
       .running_mean = memory(mean),
       .running_variance = memory(variance),
       .output = memory(output),
       .training = is_training,
       .saved_mean = is_training ? memory(saved_mean) : Memory{},
       .saved_inverse_std = is_training ? memory(saved_inverse_std) : Memory{}});
  if (is_training && mean.defined() && !mean.is_same(running_mean)) running_mean.copy_(mean);
  if (is_training && variance.defined() && !variance.is_same(running_variance))
    running_variance.copy_(variance);
  return {output, saved_mean, saved_inverse_std};
}

// The schema does not say that the running statistics change, so the host would not bring them
// back.
Values normalise_batch_anywhere(const Tensor& self, const Tensor& weights, const Tensor& bias,
                                const Tensor& running_mean, const Tensor& running_variance,
                                bool is_training, double momentum, double epsilon) try {
  return normalise_batch(self, weights, bias, running_mean, running_variance, is_training, momentum,
                         epsilon);
} catch (const Unsupported& reason) {
  if (!running_mean.defined() || !running_variance.defined()) throw;
  return run_on_host(
      "aten::_native_batch_norm_legit",
      {self, weights, bias, running_mean, running_variance, is_training, momentum, epsilon},
      self.numel() == 0 ? "" : reason.what());
}

Values batch_gradients(const Tensor& grad_output, const Tensor& self, const Tensor& weights,
                       const Tensor& running_mean, const Tensor& running_variance,
                       const Tensor& saved_mean, const Tensor& saved_inverse_std, bool is_training,
                       double epsilon, Wanted wanted) {
  const BatchNorm op = over_the_batch(self, is_training, epsilon);
  const Tensor input = self.contiguous(self.suggest_memory_format()), none;
  const Gradients gradients{input, op.channels, wanted};
  run_on<Backward<BatchNorm>>(
      self, op,
      {.grad_output = memory(laid_out_like(input, grad_output.to(self.scalar_type()))),
       .input = memory(input),
       .weights = memory(in_float32(weights)),
       .running_mean = memory(in_float32(is_training ? none : running_mean)),
       .running_variance = memory(in_float32(is_training ? none : running_variance)),
       .grad_input = memory(gradients.input),
       .grad_weights = memory(gradients.weights),
       .grad_bias = memory(gradients.bias),
       .training = is_training,
       .saved_mean = memory(in_float32(is_training ? saved_mean : none)),
       .saved_inverse_std = memory(in_float32(is_training ? saved_inverse_std : none))});
  return gradients.as_types_of(weights);
}

LayerNorm over_rows(const Tensor& input, const Ints& row,
                    std::initializer_list<Tensor> parameters) {
  require(!row.empty() && std::ssize(row) <= input.dim() &&
          input.sizes().slice(input.dim() - row.size()) == at::IntArrayRef{row} &&
          input.numel() > 0);
  for (const Tensor& each : parameters)
    require(!each.defined() || each.sizes() == at::IntArrayRef{row});
  const Index size = c10::multiply_integers(row);
  return {.batch = input.numel() / size,
          .size = size,
          .type = layer_type({input}),
          .saves_statistics = true};
}

Values normalise_rows(const Tensor& self, const Ints& row, const Tensor& weights,
                      const Tensor& bias, float epsilon) {
  LayerNorm op = over_rows(self, row, {weights, bias});
  op.epsilon = epsilon;
  Ints one_for_each_row = self.sizes().vec();
  std::fill_n(one_for_each_row.rbegin(), row.size(), 1);
  const Tensor output = self.new_empty(self.sizes()), mean = floats(self, one_for_each_row),
               inverse_std = at::empty_like(mean);
  run_on<Forward<LayerNorm>>(self, op,
                             {.input = memory(self.contiguous()),
                              .weights = memory(in_float32(weights)),
                              .bias = memory(in_float32(bias)),
                              .output = memory(output),
                              .saved_mean = memory(mean),
                              .saved_inverse_std = memory(inverse_std)});
  return {output, mean, inverse_std};
}

Values row_gradients(const Tensor& grad_output, const Tensor& self, const Ints& row,
                     const Tensor& mean, const Tensor& inverse_std, const Tensor& weights,
                     const Tensor& bias, Wanted wanted) {
  const LayerNorm op = over_rows(self, row, {weights, bias});
  const Tensor input = self.contiguous();
  const Gradients gradients{input, row, wanted};
  run_on<Backward<LayerNorm>>(
      self, op,
      {.grad_output = memory(laid_out_like(input, grad_output.to(self.scalar_type()))),
       .input = memory(input),
       .weights = memory(in_float32(weights)),
       .grad_input = memory(gradients.input),
       .grad_weights = memory(gradients.weights),
       .grad_bias = memory(gradients.bias),
       .saved_mean = memory(in_float32(mean)),
       .saved_inverse_std = memory(in_float32(inverse_std))});
  return gradients.as_types_of(weights.defined() ? weights : bias);
}

GroupNorm over_groups(const Tensor& input, Index batch, Index channels, Index pixels,
                      Index groups) {
  require(input.numel() == batch * channels * pixels);
  return {.batch = batch,
          .channels = channels,
          .pixels = pixels,
          .groups = groups,
          .type = layer_type({input}),
          .layout = layout_of(input.suggest_memory_format())};
}

Values normalise_groups(const Tensor& self, const Tensor& weights, const Tensor& bias, Index batch,
                        Index channels, Index pixels, Index groups, float epsilon) {
  GroupNorm op = over_groups(self, batch, channels, pixels, groups);
  op.epsilon = epsilon;
  require_each_has(channels, {weights, bias});
  const Tensor input = self.contiguous(self.suggest_memory_format()),
               output = at::empty_like(input), mean = floats(self, {batch, groups}),
               inverse_std = at::empty_like(mean);
  run_on<Forward<GroupNorm>>(self, op,
                             {memory(input), memory(in_float32(weights)), memory(in_float32(bias)),
                              memory(output), memory(mean), memory(inverse_std)});
  return {output, mean, inverse_std};
}

Values group_gradients(const Tensor& grad_output, const Tensor& self, const Tensor& mean,
                       const Tensor& inverse_std, const Tensor& weights, Index batch,
                       Index channels, Index pixels, Index groups, Wanted wanted) {
  const GroupNorm op = over_groups(self, batch, channels, pixels, groups);
  const Tensor input = self.contiguous(self.suggest_memory_format());
  const Gradients gradients{input, channels, wanted};
  run_on<Backward<GroupNorm>>(
      self, op,
      {memory(laid_out_like(input, grad_output.to(self.scalar_type()))), memory(input),
       memory(in_float32(weights)), memory(in_float32(mean)), memory(in_float32(inverse_std)),
       memory(gradients.input), memory(gradients.weights), memory(gradients.bias)});
  return gradients.as_types_of(weights);
}

// Over all axes but one, in the shape of the lengths that weight normalisation learns.
Tensor dots_by_slice(const Tensor& a, const Tensor& b, Index axis, const Tensor& lengths) {
  std::ignore = layer_type({a, b, lengths});
  require(a.numel() > 0 && lengths.dim() == a.dim() && lengths.numel() == a.size(axis));
  return (widened(a) * b).movedim(axis, 0).reshape({a.size(axis), -1}).sum(1).view(lengths.sizes());
}

Values normalise_weights(const Tensor& directions, const Tensor& lengths, Index axis) {
  const Tensor norms = dots_by_slice(directions, directions, axis, lengths).sqrt();
  return {(directions * (lengths / norms)).to(directions.scalar_type()), norms};
}

Values normalised_weights_gradients(const Tensor& grad_output, const Tensor& directions,
                                    const Tensor& lengths, const Tensor& norms, Index axis) {
  const Tensor grad_lengths = dots_by_slice(grad_output, directions, axis, lengths) / norms,
               grad_directions =
                   (grad_output - directions * (grad_lengths / norms)) * (lengths / norms);
  return {grad_directions.to(directions.scalar_type()), grad_lengths.to(lengths.scalar_type())};
}

Tensor as_rows(const Tensor& tensor, Index axis) { return tensor.transpose(axis, -1).contiguous(); }

Softmax softmax_of(const Tensor& rows, bool is_logarithm) {
  require(rows.numel() > 0);
  const Index size = rows.dim() == 0 ? 1 : rows.size(-1);
  return {
      .batch = rows.numel() / size, .size = size, .type = layer_type({rows}), .log = is_logarithm};
}

void define_softmax(const std::string& name, bool is_logarithm) {
  define(name, [=](const Tensor& self, Index axis, bool widens) {
    const Tensor input = as_rows(widens ? widened(self) : self, axis),
                 output = at::empty_like(input);
    run_on<Forward<Softmax>>(self, softmax_of(input, is_logarithm),
                             {.input = memory(input), .output = memory(output)});
    return as_rows(output, axis);
  });
  define(name + "_backward_data",
         [=](const Tensor& grad_output, const Tensor& result, Index axis, ScalarType input_type) {
           require(grad_output.sizes() == result.sizes() &&
                   grad_output.scalar_type() == result.scalar_type());
           const Tensor output = as_rows(result, axis), grad_input = at::empty_like(output);
           run_on<Backward<Softmax>>(
               result, softmax_of(output, is_logarithm),
               {memory(as_rows(grad_output, axis)), memory(grad_input), memory(output)});
           return as_rows(grad_input, axis).to(input_type);
         });
}

const Definitions normalisation_kernels{[] {
  define("native_batch_norm", normalise_batch_anywhere);
  define("_native_batch_norm_legit", normalise_batch);
  define("_native_batch_norm_legit",
         [](const Tensor& self, const Tensor& weights, const Tensor& bias, bool is_training,
            double momentum, double epsilon) {
           return normalise_batch(self, weights, bias, {}, {}, is_training, momentum, epsilon);
         });
  define("native_batch_norm_backward", batch_gradients);
  define("native_layer_norm", normalise_rows);
  define("native_layer_norm_backward", row_gradients);
  define("native_group_norm", normalise_groups);
  define("native_group_norm_backward", group_gradients);
  define("_weight_norm_interface", normalise_weights);
  define("_weight_norm_interface_backward", normalised_weights_gradients);
  define_softmax("_softmax", false);
  define_softmax("_log_softmax", true);
}};

}  // namespace
}  // namespace kernpick::aten
