// How a warp turns a row and a column into a pair. A geometry may decline a chunk of columns; the
// near geometry then takes it, and masks the pairs that are left out.
#pragma once

#include "tiles/gpu_warp.hpp"
#include "tiles/interaction.hpp"

namespace pairmat {

// Where a tile lies, and its warp's scratch for the geometry.
struct TilePlace {
  int row_begin;
  int rows;
  char* scratch;
};

template <class I>
struct NearGeometry : Differences<I> {
  static constexpr bool masked = true;
  static constexpr int scratch_bytes = 0;

  NearGeometry(const I& interaction, const Sides& sides, const TilePlace& /*place*/)
      : Differences<I>{interaction, sides} {}

  bool accept(int /*chunk*/) const { return true; }

  // The pairs of column j with a lane's rows, which are i, i + step, ...
  template <class Row, int N, class Column>
  auto pairs(const Row (&rows)[N], const Column& column, int /*i*/, int /*step*/, int /*j*/) const {
    return make_vector<N>([&](int r) { return this->pair(rows[r], column); });
  }
};

// The box around a tile's rows, and around any columns whose entries they replace.
template <class I>
struct TileBox {
  using Real = typename I::Real;
  Vector<Real, I::D> lower;
  Vector<Real, I::D> upper;

  TileBox(const PointArrays& rows, const TilePlace& place) {
    const auto* box =
        static_cast<const typename I::F*>(rows.boxes) + Index{place.row_begin / kChunk} * 2 * I::D;
    lower = make_vector<I::D>([&](int k) { return Real(box[k]); });
    upper = make_vector<I::D>([&](int k) { return Real(box[I::D + k]); });
    for (int chunk = 1; chunk < place.rows / kChunk; ++chunk) {
      box += 2 * I::D;
      PAIRMAT_UNROLL
      for (int k = 0; k < I::D; ++k) {
        lower[k] = ::fmin(lower[k].raw, box[k]);
        upper[k] = ::fmax(upper[k].raw, box[I::D + k]);
      }
    }
  }

  // Whether every column of a whole chunk has an r2 from the box above `margin`.
  bool clears(const I& interaction, const PointArrays& columns, int chunk, Real margin) const {
    const auto gap = make_vector<I::D>([&](int k) {
      const Real q = I::field(columns.coordinates, columns, k, chunk + lane_index());
      return Real(::fmax(::fmax((lower[k] - q).raw, (q - upper[k]).raw), typename I::F(0)));
    });
    const bool clear = fabs(interaction.metric.r2(gap)) > margin;
    return __all_sync(kAllLanes, clear) && chunk + kChunk <= columns.count;
  }
};

// Differences again, for the chunks that have nothing to leave out.
template <class I>
struct UnmaskedGeometry : NearGeometry<I> {
  static constexpr bool masked = false;
  TilePlace place;
  CoincidentColumns coincident;

  UnmaskedGeometry(const I& interaction, const Sides& sides, const TilePlace& tile)
      : NearGeometry<I>(interaction, sides, tile),
        place(tile),
        coincident(sides.rows, tile.row_begin, tile.rows) {}

  bool accept(int chunk) const {
    const Sides& sides = this->sides;
    if (sides.correction.replaces) {
      return TileBox<I>(sides.rows, place).clears(this->interaction, sides.columns, chunk, 0);
    }
    return !coincident.reach(chunk) && chunk + kChunk <= sides.columns.count;
  }
};

// For kernels of r2 alone: r2 = |u|² + |v|² − 2u·v about the centre of the box takes D + 1
// operations instead of 2D, with the metric folded in. Columns must be at least half the box's
// radius outside it, where |u| + |v| ≤ 5r bounds the cancellation.
template <class I>
struct ExpandedGeometry {
  using Real = typename I::Real;
  static constexpr int D = I::D;
  static constexpr bool masked = false;
  static constexpr int scratch_bytes = 0;
  using Row = typename I::template Record<D + 1, true>;
  using Column = typename I::template Record<D + 1, false>;

  const I& interaction;
  const Sides& sides;
  TileBox<I> box;
  Vector<Real, D> centre;
  Real margin;

  ExpandedGeometry(const I& of, const Sides& between, const TilePlace& place)
      : interaction(of), sides(between), box(between.rows, place) {
    const Vector<Real, D> half = Real(0.5) * (box.upper - box.lower);
    centre = box.lower + half;
    margin = fabs(interaction.metric.r2(half)) / 4;
  }

  bool accept(int chunk) const { return box.clears(interaction, sides.columns, chunk, margin); }

  Row row(int i) const { return record<Row>(sides.rows, i); }

  Column column(int j) const {
    Column result = record<Column>(sides.columns, j);
    const Real scale = -2 * interaction.metric.common_weight();
    PAIRMAT_UNROLL
    for (int k = 0; k < D; ++k) {
      result.numbers[k] = scale * interaction.metric.weigh_axis(k, result.numbers[k]);
    }
    return result;
  }

  // Axis by axis, so that consecutive instructions can share an operand.
  template <int N>
  auto pairs(const Row (&rows)[N], const Column& column, int /*i*/, int /*step*/, int /*j*/) const {
    Vector<Pair<Real, D>, N> result{};
    PAIRMAT_UNROLL
    for (int r = 0; r < N; ++r) result[r].r2 = rows[r].numbers[D] + column.numbers[D];
    PAIRMAT_UNROLL
    for (int e = 0; e < D * N; ++e)
      result[e % N].r2 += rows[e % N].numbers[e / N] * column.numbers[e / N];
    return result;
  }

 private:
  template <class Record>
  Record record(const PointArrays& points, int i) const {
    const auto offset = make_vector<D>(
        [&](int k) { return I::field(points.coordinates, points, k, i) - centre[k]; });
    Record result;
    PAIRMAT_UNROLL
    for (int k = 0; k < D; ++k) result.numbers[k] = offset[k];
    result.numbers[D] = interaction.metric.r2(offset);
    result.load_rest(points, i);
    return result;
  }
};

}  // namespace pairmat
