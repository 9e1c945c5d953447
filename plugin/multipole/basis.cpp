#include "plugin/multipole/basis.hpp"

#include <algorithm>
#include <cmath>

#include "plugin/multipole/compression.hpp"

namespace pairmat {
namespace {

// With fewer samples than this for each pivot, a basis fits them better than it does the rest.
constexpr Index kSamplesAPivot = 3;
constexpr Index kLeastPoints[] = {128, 512, 1024};  // By dimension.
// Outer shells feed the tighter levels above, so each is held to 4 times less error, up to this.
constexpr double kMostBoost = 64;
constexpr double kRoundingNoise = 2e-14;  // No boost asks for less than this.
// A shell counts as at least this share of the one before: steeper tails need no relative accuracy.
constexpr double kSteepestFall = 1.0 / 16;
// A kink fits any sample, and shows only between other points, as many times the error asked for.
constexpr double kHeldOutError = 4;
constexpr Index kHeldOutPoints = 256;

ProxyPoints subset(const ProxyPoints& points, const std::vector<Index>& kept) {
  ProxyPoints result(std::ssize(kept), points.columns);
  for (Index k = 0; k < points.columns; ++k) {
    for (Index i = 0; i < result.rows; ++i) *result.at(i, k) = *points.at(kept[i], k);
  }
  return result;
}

template <class RowScale, class ColumnScale>
void scale(DenseMatrix& matrix, const RowScale& of_row, const ColumnScale& of_column) {
  std::vector<double> rows(matrix.rows * matrix.parts);
  for (Index i = 0; i < std::ssize(rows); ++i) rows[i] = of_row(i / matrix.parts);
  for (Index j = 0; j < matrix.columns; ++j) {
    const double factor = of_column(j);
    for (Index i = 0; i < std::ssize(rows); ++i) matrix.at(0, j)[i] *= rows[i] * factor;
  }
}

// Over half of the points lie in the nearest shell, and each further one has half of the rest.
std::vector<int> deal_shells(Index count, int shells) {
  constexpr Index kLeastInAShell = 8;
  std::vector<int> dealt(count * 3 / 5, 0);
  for (int shell = 1; shell < shells; ++shell) {
    dealt.insert(dealt.end(), std::max((count * 2 / 5) >> shell, kLeastInAShell), shell);
  }
  return dealt;
}

// For each far point, what makes an error relative to its shell.
std::vector<double> shell_weights(const DenseMatrix& sample, const std::vector<int>& shells,
                                  double error) {
  const Index components = sample.rows / std::ssize(shells);
  const double most_boost = std::clamp(error / kRoundingNoise, 1.0, kMostBoost);
  std::vector<double> weights;
  double size = 1;
  while (weights.size() < shells.size()) {
    const int shell = shells[weights.size()];
    const Index rows = std::ranges::count(shells, shell) * components;
    const double squares =
        sample.square_sum(std::ssize(weights) * components, rows, 0, sample.columns);
    if (shell > 0) {
      size = std::max(std::sqrt(squares / static_cast<double>(rows * sample.columns)),
                      kSteepestFall * size);
    }
    weights.insert(weights.end(), rows / components,
                   std::min(std::pow(4, shell), most_boost) / size);
  }
  return weights;
}

class Attempt {
 public:
  Attempt(const Sampler& sampler, const TableRequest& request, int side)
      : sampler_(sampler),
        request_(request),
        side_(side),
        inner_components_(sampler.setting().components(side)),
        far_components_(sampler.setting().components(1 - side)) {}

  std::optional<Basis> at_rank(Index rank) {
    // The components of a gradient tell less than as many points would.
    const Index points = std::max(kSamplesAPivot * rank, kLeastPoints[sampler_.dimension() - 1]) /
                         std::min(inner_components_, far_components_);
    Sample sample = take_sample(points);
    std::optional<Compression> found = compress_sample(
        std::move(sample.entries), {far_components_, inner_components_, request_.error, rank,
                                    sampler_.setting().problem.progress});
    if (!found) return std::nullopt;
    scale(found->compress, one, [&](Index j) {
      return sample.weights[found->checks[j / far_components_]] * emphasis(1 - side_, j);
    });
    scale(found->expand, [&](Index i) { return emphasis(side_, i); }, one);
    Basis basis{subset(sample.far, found->checks), subset(sample.inner, found->skeleton),
                std::move(found->compress), std::move(found->expand)};
    if (!(held_out_error(basis) <= kHeldOutError * request_.error)) return std::nullopt;
    return basis;
  }

 private:
  struct Sample {
    ProxyPoints far;
    ProxyPoints inner;
    std::vector<double> weights;
    DenseMatrix entries;  // Over the unit, with the weights and the emphasis.
  };

  static double one(Index /*any*/) { return 1; }

  double emphasis(int of_side, Index index) const {
    const std::vector<double>& of_targets = request_.strength.emphasis;
    return of_side == kTargets ? of_targets[index % of_targets.size()] : 1;
  }

  DenseMatrix between(const ProxyPoints& far, const ProxyPoints& inner) const {
    DenseMatrix entries = sampler_.outwards(side_, far, inner, request_.strength.widths);
    scale(entries, one, [&](Index) { return 1 / request_.strength.unit; });
    return entries;
  }

  Sample take_sample(Index points) {
    const std::vector<int> shells = deal_shells(points * 3 / 2, request_.shells);
    Sample sample;
    sample.far = sampler_.far_points(1 - side_, shells, random_);
    sample.inner = sampler_.inner_points(side_, points, random_);
    sample.entries = between(sample.far, sample.inner);
    scale(
        sample.entries, [&](Index i) { return emphasis(1 - side_, i); },
        [&](Index j) { return emphasis(side_, j); });
    sample.weights = shell_weights(sample.entries, shells, request_.error);
    scale(sample.entries, [&](Index i) { return sample.weights[i / far_components_]; }, one);
    return sample;
  }

  double held_out_error(const Basis& basis) {
    Sample sample = take_sample(kHeldOutPoints);
    DenseMatrix of_modes = product(between(sample.far, basis[kSkeleton]), basis[kExpand]);
    DenseMatrix modes = product(basis[kCompress], between(basis[kChecks], sample.inner));
    scale(
        of_modes,
        [&](Index i) { return sample.weights[i / far_components_] * emphasis(1 - side_, i); }, one);
    scale(modes, one, [&](Index j) { return emphasis(side_, j); });
    DenseMatrix& errors = sample.entries;
    add_product(of_modes, modes, -1, errors.numbers.data());
    return std::sqrt(errors.square_sum(0, errors.rows, 0, errors.columns) /
                     static_cast<double>(errors.rows * errors.columns));
  }

  const Sampler& sampler_;
  const TableRequest& request_;
  int side_;
  int inner_components_;
  int far_components_;
  std::mt19937_64 random_{1};
};

}  // namespace

std::optional<Basis> find_basis(const Sampler& sampler, const TableRequest& request, int side) {
  const int parts = sampler.setting().parts();
  const Index most = request.most_rank / parts;
  for (Index rank = 3 * usual_rank(sampler.setting().problem.kernel, request.error) / 2 / parts;;
       rank *= 2) {
    const bool last = 4 * rank > 3 * most;
    std::optional<Basis> basis = Attempt(sampler, request, side).at_rank(last ? most : rank);
    if (basis || last) return basis;
  }
}

}  // namespace pairmat
