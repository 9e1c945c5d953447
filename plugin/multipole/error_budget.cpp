// The errors of a box's n points cancel for a random x. For the worst x they add up, to √(n /
// modes) times as much, where modes is how many independent shapes the error has over those points.
#include "plugin/multipole/error_budget.hpp"

#include <algorithm>
#include <cmath>

namespace pairmat {
namespace {

// Modes for each box that the points occupy two levels down. A smooth kernel's errors are also
// alike from one far box to the next. Both are set from searches for the worst x.
constexpr double kSingularModes = 1.0 / 2;
constexpr double kSmoothModes = 1.0 / 32;
// A kernel as singular as 1/r answers such an x strongly on its own points, if they are spread out.
// That bounds the loss.
constexpr double kSingularRise = 1.9;
constexpr double kSingularCoherence = 16;
constexpr double kSpreadOut = 8;
// Where a kernel falls no faster than r⁻⁴, even its weakest levels are all that an outlying point
// feels. They keep this multiple of the tolerance, though the 2-norm would not miss them.
constexpr double kGentleFall = 17;
constexpr double kGentleError = 4;
constexpr double kLoosestError = 1.0 / 32;
constexpr double kTightestError = 0x1p-46;
constexpr double kLooserThanParent = 4;  // What the boosts of a table's outer shells make up for.
constexpr double kLooserThanAny = 64;

// The last levels hold only some of the points, so they go by those above.
double spread_at(const Tree& tree, int level, int side) {
  const int upper = std::max(std::min(level, tree.levels() - 4), 0);
  const double below = crowd_at(tree, upper + 2, side);
  return below > 0 ? std::max(crowd_at(tree, upper, side) / below, 1.0) : 1;
}

// The worst x over a random one. With unequal sides, g spreads over the more numerous.
double coherence_at(const Setting& setting, const Tree& tree, int level, bool singular) {
  double worst = 1;
  for (const int side : {kTargets, kSources}) {
    const double spread = spread_at(tree, level, side);
    const double crowd =
        crowd_at(tree, level, side) * setting.cloud(1 - side).count() / setting.cloud(side).count();
    double coherence = std::sqrt(crowd / spread / (singular ? kSingularModes : kSmoothModes));
    if (singular && setting.problem.self() && spread >= kSpreadOut) {
      coherence = std::min(coherence, kSingularCoherence);
    }
    worst = std::max(worst, coherence);
  }
  return worst;
}

}  // namespace

double crowd_at(const Tree& tree, int level, int side) {
  const LevelTally& tally = tree.tallies()[level];
  return static_cast<double>(tally.crowding[side]) /
         static_cast<double>(std::max<Index>(tally.points[side], 1));
}

std::vector<double> level_errors(const Setting& setting, const Survey& survey, const Tree& tree,
                                 const ErrorBudget& budget) {
  const Problem& problem = setting.problem;
  // Tables are for attributes of length 1, and x may pick out the longest.
  const double allowed = budget.relative * budget.row_norm * std::sqrt(problem.rows()) /
                         setting.largest_attributes[kTargets] /
                         setting.largest_attributes[kSources];
  const double block = problem.kernel.rows() * problem.kernel.columns();
  std::vector<double> errors(tree.levels());
  double largest = 0;
  double left_out = 0;  // A bound on the Frobenius norm, which holds for every x.
  double ceiling = kLoosestError;
  for (int level = 0; level < tree.levels(); ++level) {
    const Strength& strength = survey.levels[level];
    largest = strength.largest <= largest ? largest : strength.largest;
    if (level < kFirstFarLevel) continue;
    const double entries = block * static_cast<double>(tree.tallies()[level].far_pairs);
    const double rise = survey.levels[level + 1].unit / strength.unit;
    const bool gentle = entries > 0 && rise < kGentleFall;
    if (entries > 0) left_out = std::hypot(left_out, largest * std::sqrt(entries));
    const bool negligible =
        left_out * std::sqrt(std::max(problem.rows(), problem.columns())) <= allowed;
    if (errors[level - 1] == 0 && !gentle && negligible) continue;
    double error = allowed / std::sqrt(entries * (tree.levels() - kFirstFarLevel)) / strength.unit /
                   coherence_at(setting, tree, level, gentle && rise > kSingularRise);
    error = std::min(ceiling, error);
    if (gentle) error = std::min(error, kGentleError * budget.relative);
    if (errors[level - 1] > 0) error = std::min(error, kLooserThanParent * errors[level - 1]);
    errors[level] = std::max(error, kTightestError);
    ceiling = std::min(ceiling, kLooserThanAny * errors[level]);
  }
  return errors;
}

}  // namespace pairmat
