#include "plugin/multipole/given_points.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace pairmat {

TreeStagesOn::TreeStagesOn(const Setting& setting)
    : queue_(setting.queue),
      program_(load_program(
          setting.device, {tree_program(setting.problem.dimension()), setting.problem.line_info})) {
}

std::vector<int> distinct_sides(const Problem& problem) {
  return problem.self() ? std::vector{kSources} : std::vector{kTargets, kSources};
}

GivenPoints::GivenPoints(const Setting& setting) : stages(setting) {
  const Problem& problem = setting.problem;
  const Buffer highest =
      upload(setting.device, setting.queue,
             std::vector(Index{2} * problem.dimension(), std::numeric_limits<long long>::min()));
  for (const int side : distinct_sides(problem)) {
    sides[side] = setting.cloud(side).coordinates->on_device(setting.queue);
    const int count = setting.cloud(side).count();
    stages.run("find_extent", ExtentArguments{sides[side].points, count, highest.as<long long>()},
               (count + kExtentRun - 1) / kExtentRun);
  }
  if (problem.self()) sides[kTargets] = sides[kSources];
  const std::vector<long long> found = download<long long>(setting.queue, highest);
  double apart = 0;
  for (Index k = 0; k < problem.dimension(); ++k) {
    upper[k] = std::bit_cast<double>(in_order(found[2 * k]));
    lower[k] = -std::bit_cast<double>(in_order(found[2 * k + 1]));
    apart = std::max(apart, std::isfinite(upper[k] - lower[k]) ? upper[k] - lower[k] : INFINITY);
  }
  if (std::isinf(apart)) {  // Reading them names the row.
    for (const int side : {kSources, kTargets}) setting.cloud(side).coordinates->on_host();
  }
  refuse_extent(problem, apart);
}

}  // namespace pairmat
