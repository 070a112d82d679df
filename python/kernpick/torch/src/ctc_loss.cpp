// Connectionist temporal classification. Each step in time takes a few launches for the whole
// batch.
#include <cmath>

#include "indexing.hpp"

namespace kernpick::aten {
namespace {

// A path moves on by at most this many states in a step.
constexpr Index longest_move = 2;

// The logarithm of the probability of all paths that are in each state after each number of steps,
// from none on: [steps + 1][batch][longest_move + states]. The first columns are never reached.
Tensor path_scores(const Tensor& emissions, const Tensor& labels) {
  const Index steps = emissions.size(0), batch = emissions.size(1), states = emissions.size(2);
  // A path may skip a blank only between different labels.
  const Tensor moves = emissions.new_zeros({batch, states, longest_move + 1});
  moves.select(2, 0).masked_fill_(labels == labels.roll(longest_move, 1), -INFINITY);
  Tensor scores = emissions.new_full({steps + 1, batch, longest_move + states}, -INFINITY);
  scores[0].select(1, longest_move).zero_();
  for (Index step = 0; step < steps; ++step) {
    Tensor next = scores[step + 1].slice(1, longest_move);
    at::add_out(next, (scores[step].unfold(1, longest_move + 1, 1) + moves).logsumexp(2),
                emissions[step]);
  }
  return scores;
}

Ints lengths_of(const c10::IValue& given) {
  if (!given.isTensor()) return given.toIntVector();
  const Tensor lengths = given.toTensor().to(at::kCPU, at::kLong).contiguous();
  return {lengths.const_data_ptr<Index>(), lengths.const_data_ptr<Index>() + lengths.numel()};
}

// A state for each label of a target, with blanks between them and at both ends.
struct Trellis {
  Trellis(const Tensor& log_probabilities, const Tensor& targets, const Ints& input_lengths,
          const Ints& target_lengths, Index blank) {
    require(log_probabilities.scalar_type() == at::kFloat && log_probabilities.dim() == 3 &&
            log_probabilities.numel() > 0);
    const Index batch = log_probabilities.size(1);
    require(std::ssize(input_lengths) == batch && std::ssize(target_lengths) == batch &&
            blank >= 0 && blank < log_probabilities.size(2));
    const Index longest = std::ranges::max(target_lengths);
    require(std::ranges::min(input_lengths) >= 0 &&
            std::ranges::max(input_lengths) <= log_probabilities.size(0) &&
            std::ranges::min(target_lengths) >= 0);
    require(targets.dim() == 1
                ? targets.numel() == c10::sum_integers(target_lengths)
                : targets.dim() == 2 && targets.size(0) == batch && targets.size(1) >= longest);

    const c10::Device device = log_probabilities.device();
    const Tensor lengths = at::tensor(target_lengths).to(device).unsqueeze(1);
    steps = at::tensor(input_lengths).to(device).view({1, batch, 1});
    last_state = 2 * lengths;
    labels = lengths.new_full({batch, 2 * longest + 1}, blank);
    if (longest > 0) {
      const Tensor places = positions(longest, lengths), is_beyond = places >= lengths,
                   given = targets.to(device),
                   padded =
                       targets.dim() == 2
                           ? given.slice(1, 0, longest)
                           : given.take(
                                 (lengths.cumsum(0) - lengths + places).masked_fill_(is_beyond, 0));
      labels.slice(1, 1, {}, 2).copy_(padded.masked_fill(is_beyond, blank));
    }
    emissions = gathered(log_probabilities, 2, labels.unsqueeze(0));
  }

  Tensor steps;       // [1][batch][1]
  Tensor last_state;  // [batch][1]
  Tensor labels;      // [batch][states]
  Tensor emissions;   // [steps][batch][states]
};

// The loss of an impossible target stays infinite here. PyTorch zeroes it afterwards, if asked to.
Values ctc_losses(const Tensor& log_probabilities, const Tensor& targets,
                  const c10::IValue& input_lengths, const c10::IValue& target_lengths, Index blank,
                  bool /*zeroes_infinity*/) {
  const Trellis trellis{log_probabilities, targets, lengths_of(input_lengths),
                        lengths_of(target_lengths), blank};
  const Tensor scores = path_scores(trellis.emissions, trellis.labels);
  // A path ends in the last label, or in the blank after it.
  const Tensor ends = trellis.last_state + longest_move - positions(2, scores);
  return {gathered(scores, 0, trellis.steps)[0].gather(1, ends).logsumexp(1).neg(),
          scores.slice(0, 1).slice(2, longest_move).transpose(0, 1).contiguous()};
}

// As PyTorch's, it is the gradient of the scores from which log_softmax made the input.
Tensor ctc_gradient(const Tensor& grad_output, const Tensor& log_probabilities,
                    const Tensor& targets, const c10::IValue& input_lengths,
                    const c10::IValue& target_lengths, const Tensor& losses,
                    const Tensor& from_start, Index blank, bool zeroes_infinity) {
  const Trellis trellis{log_probabilities, targets, lengths_of(input_lengths),
                        lengths_of(target_lengths), blank};
  const Tensor& emissions = trellis.emissions;
  // Paths to the end are paths from the start, once each sequence and its target are reversed.
  const Tensor steps_left =
                   trellis.steps - 1 - along(0, positions(emissions.size(0), emissions), 3),
               states_left = trellis.last_state - positions(emissions.size(2), emissions),
               mirrored_states = states_left.clamp_min(0);
  const auto reversed = [&](const Tensor& table) {
    return gathered(gathered(table, 0, steps_left.clamp_min(0)), 2, mirrored_states.unsqueeze(0));
  };
  const Tensor to_end =
      reversed(path_scores(reversed(emissions), trellis.labels.gather(1, mirrored_states))
                   .slice(0, 1)
                   .slice(2, longest_move));

  const Tensor loss = losses.unsqueeze(1),
               visits = (from_start.transpose(0, 1) + to_end - emissions + loss)
                            .exp_()
                            .masked_fill_(states_left < 0, 0);
  const Tensor gradient = log_probabilities.exp();
  scatter_into(gradient, 2, trellis.labels.unsqueeze(0), -visits, Scatter::Function::add);
  const Tensor is_unused = zeroes_infinity ? (steps_left < 0) | (loss == INFINITY) : steps_left < 0;
  return gradient.mul_(grad_output.unsqueeze(1)).masked_fill_(is_unused, 0);
}

const Definitions ctc_kernels{[] {
  define("_ctc_loss", ctc_losses);
  define("_ctc_loss_backward", ctc_gradient);
}};

}  // namespace
}  // namespace kernpick::aten
