#include "plugin/multipole/far_field.hpp"

#include <algorithm>
#include <cmath>

namespace pairmat {
namespace {

// The errors of a box's points cancel for a random x, but may add up for a smooth one. They spread
// over about this many modes.
constexpr double kModesOfAnError = 32;
// A kernel as singular as 1/r answers such an x strongly too, which bounds what that costs.
constexpr double kSingularRise = 1.9;
constexpr double kSingularCoherence = 16;
// Where a kernel falls no faster than r⁻⁴, even its weakest levels are all that an outlying point
// feels. They keep this multiple of the tolerance, though the 2-norm would not miss them.
constexpr double kGentleFall = 17;
constexpr double kGentleError = 4;
constexpr double kLoosestError = 1.0 / 32;
constexpr double kTightestError = 0x1p-46;
constexpr double kLooserThanParent = 4;  // What the boosts of a table's outer shells make up for.
constexpr double kLooserThanAny = 64;
constexpr Index kMostRank[] = {256, 768, 2048};  // By dimension. A 3-D table then nears 4 GB.
constexpr Index kModestOverUsual = 3;

// Made-up points have attributes of length 1.
double attribute_size(const Setting& setting, int side) {
  double squares = 0;
  for (const DeclaredAttribute& attribute : setting.attributes(side)) {
    const HostArray& values = setting.cloud(side).attributes.at(attribute.name);
    for (const double x : values.numbers) squares += x * x / static_cast<double>(values.rows);
  }
  return squares > 0 ? std::sqrt(squares) : 1;
}

double crowd_at(const Tree& tree, int level) {
  const LevelTally& tally = tree.tallies()[level];
  return static_cast<double>(tally.crowding) / static_cast<double>(tally.points);
}

// For each level, an error over its unit, or 0 if the level can be left out.
std::vector<double> level_errors(const Setting& setting, const Survey& survey, const Tree& tree,
                                 const ErrorBudget& budget) {
  const Problem& problem = setting.problem;
  const double allowed = budget.relative * budget.row_norm * std::sqrt(problem.rows()) /
                         attribute_size(setting, kTargets) / attribute_size(setting, kSources);
  const double block = problem.kernel.rows() * problem.kernel.columns();
  std::vector<double> errors(tree.levels());
  double largest = 0;
  double left_out = 0;  // A bound on the Frobenius norm, which holds for every x.
  double ceiling = kLoosestError;
  for (int level = kFirstFarLevel; level < tree.levels(); ++level) {
    const Strength& strength = survey.levels[level];
    const double entries = block * static_cast<double>(tree.tallies()[level].far_pairs);
    const bool gentle = strength.unit * kGentleFall > survey.levels[level + 1].unit;
    largest = strength.largest <= largest ? largest : strength.largest;
    if (entries > 0) left_out = std::hypot(left_out, largest * std::sqrt(entries));
    const bool needed =
        errors[level - 1] > 0 || (entries > 0 && gentle) ||
        !(left_out * std::sqrt(std::max(problem.rows(), problem.columns())) <= allowed);
    if (!needed) continue;
    double coherence = std::max(std::sqrt(crowd_at(tree, level) / kModesOfAnError), 1.0);
    if (gentle && survey.levels[level + 1].unit > kSingularRise * strength.unit) {
      coherence = std::min(coherence, kSingularCoherence);
    }
    double error =
        allowed / std::sqrt(entries * (tree.levels() - kFirstFarLevel)) / coherence / strength.unit;
    if (gentle && entries > 0) error = std::min(kGentleError * budget.relative, error);
    error = std::min(ceiling, error);
    if (errors[level - 1] > 0) error = std::min(error, kLooserThanParent * errors[level - 1]);
    errors[level] = std::max(error, kTightestError);
    ceiling = std::min(ceiling, kLooserThanAny * errors[level]);
  }
  return errors;
}

// Requests come in few sizes, so that levels, clouds and runs share their tables.
bool find_table(const Sampler& sampler, const Survey& survey, const Tree& tree, int level,
                FarLevel& far) {
  const Setting& setting = sampler.setting();
  const double error = std::exp2(2 * std::floor(std::log2(far.error) / 2));
  const Index most = kMostRank[sampler.dimension() - 1];
  far.request = {survey.standard.value_or(survey.levels[level]),
                 survey.standard ? tree.arrays().root.depth : level + level % 2, error,
                 std::min(kModestOverUsual * usual_rank(setting.problem.kernel, error), most)};
  far.table = level_table(sampler, far.request);
  // A higher rank can only pay for boxes with more points than that.
  if (far.table->matrices().empty() && far.request.most_rank < most &&
      crowd_at(tree, level - 1) > static_cast<double>(2 * far.request.most_rank)) {
    far.request.most_rank = most;
    far.table = level_table(sampler, far.request);
  }
  return !far.table->matrices().empty();
}

}  // namespace

FarField plan_far_field(const Sampler& sampler, const Survey& survey, const Tree& tree,
                        const ErrorBudget& budget, const FarField& earlier) {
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
      } else if (!std::isnormal(far.unit) || !find_table(sampler, survey, tree, level, far)) {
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
