// The moments of a set of values, from those of the runs that it was cut into.
#include "lib/view.cl"
#include "norm/moments.cl"

INLINE uint length_of_run(const Cuts cuts, uint run) {
  return min(cuts.run_length, cuts.depth - (int)quotient(run, cuts.abreast) * cuts.run_length);
}

// About `given` if that is not null. The team's length is the count of runs. The whole group must
// call it.
INLINE Moments merged(local float4* room, const Team team, const Cuts cuts,
                      global const Moments* runs, global const Wide* given) {
  const float origin = given ? load(given) : runs[0].estimate;
  LongSum sum = {0};
  for (uint i = team.lane; !given && i < team.length; i += team.lanes) {
    add_term(&sum, (runs[i].estimate - origin + runs[i].correction) * length_of_run(cuts, i));
  }
  const float mean = team_sum(room, team, value_of(sum)).s0 / cuts.values;

  sum = (LongSum){0};
  for (uint i = team.lane; i < team.length; i += team.lanes) {
    const Moments run = runs[i];
    const float shift = run.estimate - origin + run.correction - mean;
    const float share = (float)length_of_run(cuts, i) / cuts.values;
    add_term(&sum, (float4)(share * run.variance + share * shift * shift, run.gradient,
                            run.covariance + shift * run.gradient, 0));
  }
  const float4 all = team_sum(room, team, value_of(sum));
  return (Moments){origin, mean, all.s0, all.s1, all.s2};
}
