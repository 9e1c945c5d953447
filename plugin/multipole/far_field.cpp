#include "plugin/multipole/far_field.hpp"

#include <algorithm>
#include <cmath>

namespace pairmat {
namespace {

constexpr Index kMostRank[] = {256, 768, 2048};  // By dimension. A 3-D table then nears 4 GB.
constexpr Index kModestOverUsual = 3;

// Requests come in few sizes, so that levels, clouds and runs share their tables.
bool find_table(const Sampler& sampler, const Survey& survey, const Tree& tree, int level,
                double affordable_rank, FarLevel& far) {
  const Setting& setting = sampler.setting();
  const double error = std::exp2(2 * std::floor(std::log2(far.error) / 2));
  const Index usual = usual_rank(setting.problem.kernel, error);
  if (static_cast<double>(usual) > affordable_rank) return false;
  const Index most = kMostRank[sampler.dimension() - 1];
  far.request = {survey.standard.value_or(survey.levels[level]),
                 survey.standard ? tree.arrays().root.depth : level + level % 2, error,
                 std::min(kModestOverUsual * usual, most)};
  far.table = level_table(sampler, far.request);
  // A higher rank can only pay for boxes with more points than that.
  const double crowd =
      std::max(crowd_at(tree, level - 1, kTargets), crowd_at(tree, level - 1, kSources));
  if (far.table->matrices().empty() && far.request.most_rank < most &&
      static_cast<double>(most) <= affordable_rank &&
      crowd > static_cast<double>(2 * far.request.most_rank)) {
    far.request.most_rank = most;
    far.table = level_table(sampler, far.request);
  }
  return !far.table->matrices().empty();
}

}  // namespace

FarField plan_far_field(const Sampler& sampler, const Survey& survey, const Tree& tree,
                        const ErrorBudget& budget, double affordable_rank,
                        const FarField& earlier) {
  const std::vector<double> errors = level_errors(sampler.setting(), survey, tree, budget);
  FarField field;
  for (int level = 0; level < tree.levels(); ++level) {
    const Strength& strength = survey.levels[level];
    FarLevel far{{}, {}, {}, strength.widths, strength.unit, errors[level]};
    if (far.error > 0) {
      const auto same = std::ranges::find_if(earlier, [&](const FarLevel& other) {
        return other.table && other.widths == far.widths && other.request.error <= far.error &&
               other.request.shells >= level;
      });
      if (same != earlier.end()) {
        far.request = same->request;
        far.table = same->table;
      } else if (!std::isnormal(far.unit) ||
                 !find_table(sampler, survey, tree, level, affordable_rank, far)) {
        break;
      }
      if (const FarLevel& parent = field.back(); parent.table) {
        far.transfer = transfer_table(sampler, parent.request.strength, *parent.table, *far.table);
      }
    }
    field.push_back(std::move(far));
  }
  return field;
}

}  // namespace pairmat
