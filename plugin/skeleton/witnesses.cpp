#include "plugin/skeleton/witnesses.hpp"

#include <cmath>

#include "pairmat/kernel/vector.hpp"
#include "plugin/tree/row_check.hpp"

namespace pairmat::skeleton {
namespace {

std::vector<int> outermost_by_octant(const HostArray& points) {
  const auto at = [&](Index i, Index k) { return points.numbers[i * points.columns + k]; };
  Widths centre{};
  for (Index i = 0; i < points.rows; ++i) {
    for (Index k = 0; k < points.columns; ++k)
      centre[k] += at(i, k) / static_cast<double>(points.rows);
  }
  std::vector<int> outermost(std::size_t{1} << points.columns, -1);
  std::vector<double> farthest(outermost.size(), -1);
  for (int i = 0; i < points.rows; ++i) {
    std::size_t octant = 0;
    double squared = 0;
    for (Index k = 0; k < points.columns; ++k) {
      octant = 2 * octant + (at(i, k) > centre[k] ? 1 : 0);
      squared += square(at(i, k) - centre[k]);
    }
    if (squared <= farthest[octant]) continue;
    farthest[octant] = squared;
    outermost[octant] = i;
  }
  std::erase(outermost, -1);
  return outermost;
}

}  // namespace

Index Witnesses::first_of(int side) const {
  return side == kTargets ? 0 : setting_.problem.rows() * setting_.parts();
}

void Witnesses::add(const Tree& tree, int side, const std::vector<int>& points) {
  const PassKind kind{side == kSources};
  const PassVectors vectors(setting_, tree, kind);
  RowCheck(setting_, tree, kind).fill_by_input(vectors);
  const PointArrays& rows = tree.layout().sides(kind.transposed).rows;
  for (const int point : points) {
    int place = 0;
    setting_.queue.copy(&place, rows.rank + point, sizeof(place));
    const SampledRows fields = RowCheck(setting_, tree, kind, {place, 1, 1}).exact_rows(vectors);
    for (Index field = 0; field < std::ssize(fields); ++field)
      values_[first_of(side) + field * rows.count + point] = fields[field];
  }
}

void Witnesses::add_corners(const Tree& tree, const std::vector<double>& fingerprint) {
  for (const int side : {kTargets, kSources}) {
    if (first_of(side) < std::ssize(fingerprint))
      add(tree, side, outermost_by_octant(setting_.cloud(side).coordinates->on_host()));
  }
}

void Witnesses::add_dispute(const Tree& tree, const std::vector<double>& a,
                            const std::vector<double>& b) {
  Index worst = 0;
  for (Index k = 0; k < std::ssize(a); ++k) {
    if (std::abs(a[k] - b[k]) > std::abs(a[worst] - b[worst])) worst = k;
  }
  const int side = worst < first_of(kSources) ? kTargets : kSources;
  add(tree, side, {static_cast<int>((worst - first_of(side)) % setting_.cloud(side).count())});
}

}  // namespace pairmat::skeleton
