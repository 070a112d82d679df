// The scale of the loss follows the overflows. It is one work-item's job, so it has no other form.
#include "lib/tensor.cl"

kernel void update(float growth, float backoff, float interval, OUT(overflow), OUT(loss_scale),
                   OUT(clean_steps), OUT(steps_taken)) {
  const bool is_clean = load(START(overflow)) == 0;
  const float clean_steps = is_clean ? load(START(clean_steps)) + 1 : 0;
  const bool grows = clean_steps >= interval;
  const float scale = load(START(loss_scale)) * (!is_clean ? backoff : grows ? growth : 1);
  if (isfinite(scale)) store(START(loss_scale), scale);
  store(START(clean_steps), grows ? 0 : clean_steps);
  if (steps_taken_buffer && is_clean) put(START(steps_taken), 1, true);
  store(START(overflow), 0);
}
