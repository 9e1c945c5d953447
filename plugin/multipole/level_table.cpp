#include "plugin/multipole/level_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "pairmat/kernel/vector.hpp"
#include "plugin/multipole/compression.hpp"
#include "plugin/multipole/parallel.hpp"

namespace pairmat {
namespace {

// With fewer samples than this for each pivot, a basis fits them better than it does the rest.
constexpr Index kSamplesAPivot = 3;
// Outer shells feed the tighter levels above, so each is held to 4 times less error, up to this.
constexpr double kMostBoost = 64;
constexpr double kRoundingNoise = 2e-14;  // No boost asks for less than this.
// A shell counts as at least this share of the one before: steeper tails need no relative accuracy.
constexpr double kSteepestFall = 1.0 / 16;
constexpr Index kCouplingStrip = 48;
constexpr Index kNumbersInABatch = Index{1} << 22;

using Basis = std::array<DenseMatrix, kBasisParts>;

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
    weights.insert(weights.end(), rows / components, std::min(std::pow(4, shell), most_boost) / size);
  }
  return weights;
}

std::optional<Basis> try_basis(const Sampler& sampler, const TableRequest& request, int side,
                               Index rank) {
  const Setting& setting = sampler.setting();
  const int inner_components = setting.components(side);
  const int far_components = setting.components(1 - side);
  // The components of a gradient tell less than as many points would.
  const Index points = kSamplesAPivot * rank / std::min(inner_components, far_components) + 1;
  std::mt19937_64 random(1);
  const std::vector<int> shells = deal_shells(points * 3 / 2, request.shells);
  const ProxyPoints far = sampler.far_points(1 - side, shells, random);
  const ProxyPoints inner = sampler.inner_points(side, points, random);
  DenseMatrix sample = sampler.outwards(side, far, inner, request.strength.widths);

  const auto emphasis = [&](int of_side, Index index) {
    return of_side == kTargets ? request.strength.emphasis[index % setting.components(kTargets)] : 1;
  };
  scale(
      sample, [&](Index i) { return emphasis(1 - side, i); },
      [&](Index j) { return emphasis(side, j) / request.strength.unit; });
  const std::vector<double> weights = shell_weights(sample, shells, request.error);
  scale(sample, [&](Index i) { return weights[i / far_components]; }, [](Index) { return 1; });
  std::optional<Compression> found =
      compress_sample(std::move(sample), {far_components, inner_components, request.error, rank});
  if (!found) return std::nullopt;
  scale(
      found->compress, [](Index) { return 1; },
      [&](Index j) { return weights[found->checks[j / far_components]] * emphasis(1 - side, j); });
  scale(found->expand, [&](Index i) { return emphasis(side, i); }, [](Index) { return 1; });
  return Basis{subset(far, found->checks), subset(inner, found->skeleton),
               std::move(found->compress), std::move(found->expand)};
}

std::optional<Basis> find_basis(const Sampler& sampler, const TableRequest& request, int side) {
  const int parts = sampler.setting().parts();
  const Index most = request.most_rank / parts;
  for (Index rank = 3 * usual_rank(sampler.setting().problem.kernel, request.error) / 2 / parts;; rank *= 2) {
    const bool last = 4 * rank > 3 * most;
    std::optional<Basis> basis = try_basis(sampler, request, side, last ? most : rank);
    if (basis || last) return basis;
  }
}

// The further apart two boxes are, the fewer of their modes meet. So rows are worked out strip by
// strip until one is negligible, and the columns are then cut too.
DenseMatrix couple(const std::vector<DenseMatrix>& target_strips, const DenseMatrix& between,
                   const DenseMatrix& source_expand, const TableRequest& request) {
  const double negligible = square(request.error / 4);
  DenseMatrix whole(std::ssize(target_strips) * kCouplingStrip, source_expand.columns, between.parts);
  Index rows = 0;
  for (const DenseMatrix& strip : target_strips) {
    const DenseMatrix part =
        product(product(strip, between, 1 / request.strength.unit), source_expand);
    for (Index j = 0; j < part.columns; ++j) {
      std::copy_n(part.at(0, j), part.rows * part.parts, whole.at(rows, j));
    }
    rows += part.rows;
    if (part.square_sum(part.rows / 2, part.rows, 0, part.columns) < negligible) break;
  }
  Index columns = whole.columns;
  double lost = 0;
  while (columns > 1 && (lost += whole.square_sum(0, rows, columns - 1, 1)) < negligible) --columns;
  lost = 0;
  while (rows > 1 && (lost += whole.square_sum(rows - 1, 1, 0, columns)) < negligible) --rows;
  return whole.block(0, rows, columns);
}

void add_couplings(const Sampler& sampler, const TableRequest& request,
                   std::vector<DenseMatrix>& table) {
  const int offsets = power_of(kOffsetsAnAxis, sampler.dimension());
  const bool symmetric = sampler.setting().problem.kernel.symmetric();
  table.resize(coupling_index(offsets));
  const auto part = [&](int side, BasisPart which) -> const DenseMatrix& {
    return table[basis_index(side, which)];
  };
  const DenseMatrix to_modes = part(kTargets, kExpand).transposed();
  std::vector<DenseMatrix> strips;
  for (Index row = 0; row < to_modes.rows; row += kCouplingStrip) {
    strips.push_back(
        to_modes.block(row, std::min(kCouplingStrip, to_modes.rows - row), to_modes.columns));
  }
  const Index batch = std::max<Index>(
      kNumbersInABatch / (to_modes.columns * part(kSources, kExpand).rows * to_modes.parts), 16);
  for (int next = 0, end = symmetric ? offsets / 2 : offsets; next < end;) {
    std::vector<int> taken;
    std::vector<Placement> placements;
    for (; next < end && std::ssize(taken) < batch; ++next) {
      Shift shift{};
      for (int k = 0; k < sampler.dimension(); ++k) {
        const int digit = next / power_of(kOffsetsAnAxis, k) % kOffsetsAnAxis;
        shift[k] = digit - 3;
      }
      if (std::ranges::all_of(shift, [](double s) { return std::abs(s) < 2; })) continue;
      taken.push_back(next);
      placements.push_back(placement(request.strength.widths, shift));
    }
    const std::vector<DenseMatrix> between =
        sampler.matrices(part(kTargets, kSkeleton), part(kSources, kSkeleton), placements);
    parallel_for(std::ssize(taken), [&](Index k) {
      DenseMatrix& coupling = table[coupling_index(taken[k])];
      coupling = couple(strips, between[k], part(kSources, kExpand), request);
      if (symmetric) table[coupling_index(offsets - 1 - taken[k])] = coupling.transposed();
    });
  }
}

}  // namespace

Index usual_rank(const ResolvedKernel& kernel, double error) {
  const double digits = std::max(-std::log10(error), 1.0) + 0.5;
  const int dimension = kernel.request.dimension;
  const double scalar = dimension == 3 ? 5 * digits * digits : dimension == 2 ? 6 * digits : 2 * digits;
  return static_cast<Index>(scalar + 8) * (kernel.declaration.complex_entries ? 2 : 1) *
         std::min(kernel.rows(), kernel.columns());
}

std::shared_ptr<const Table> level_table(const Sampler& sampler, const TableRequest& request) {
  const std::string key = fmt::format("level {} {} {} {}", request.strength.widths, request.shells,
                                      request.error, request.most_rank);
  return cached_table(sampler.setting(), key, [&] {
    const std::optional<Basis> sources = find_basis(sampler, request, kSources);
    const std::optional<Basis> targets = !sources || sampler.setting().problem.kernel.symmetric()
                                             ? sources
                                             : find_basis(sampler, request, kTargets);
    std::vector<DenseMatrix> table;
    if (!targets) return table;
    table.assign(targets->begin(), targets->end());
    table.insert(table.end(), sources->begin(), sources->end());
    add_couplings(sampler, request, table);
    return table;
  });
}

std::shared_ptr<const Table> transfer_table(const Sampler& sampler, const Strength& strength,
                                            const Table& parent, const Table& child) {
  return cached_table(sampler.setting(), parent.key() + " from " + child.key(), [&] {
    std::vector<DenseMatrix> table;
    for (int octant = 0; octant < 1 << sampler.dimension(); ++octant) {
      for (const int side : {kTargets, kSources}) {
        if (side == kSources && sampler.setting().problem.kernel.symmetric()) {
          table.push_back(table.back());
          continue;
        }
        ProxyPoints inner = child.matrices()[basis_index(side, kSkeleton)];
        for (int k = 0; k < sampler.dimension(); ++k) {
          const double centre = (octant >> k & 1) != 0 ? 0.25 : -0.25;
          for (Index i = 0; i < inner.rows; ++i) *inner.at(i, k) = centre + *inner.at(i, k) / 2;
        }
        const DenseMatrix at_checks = sampler.outwards(
            side, parent.matrices()[basis_index(side, kChecks)], inner, strength.widths);
        table.push_back(product(parent.matrices()[basis_index(side, kCompress)],
                                product(at_checks, child.matrices()[basis_index(side, kExpand)],
                                        1 / strength.unit)));
      }
    }
    return table;
  });
}

}  // namespace pairmat
