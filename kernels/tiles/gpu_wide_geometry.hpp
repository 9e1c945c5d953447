// Geometries for points with many coordinates. Each works out r2 for a whole tile of 64 rows by one
// chunk, axis by axis, and leaves it in shared memory.
#pragma once

#include "tiles/gpu_geometry.hpp"
#include "tiles/gpu_mma.hpp"

namespace pairmat {

template <class I>
struct WideTile : Differences<I> {
  using F = typename I::F;
  static constexpr int kRows = 64;
  static constexpr int kPitch = kChunk + 1;
  static constexpr int scratch_bytes = kRows * kPitch * sizeof(F);

  int row_begin;
  F* r2;

  WideTile(const I& interaction, const Sides& sides, const TilePlace& place)
      : Differences<I>{interaction, sides},
        row_begin(place.row_begin),
        r2(reinterpret_cast<F*>(place.scratch)) {}

  template <class Row, int N, class Column>
  auto pairs(const Row (& /*rows*/)[N], const Column& /*column*/, int i, int step, int j) const {
    const F* first = r2 + (i - row_begin) * kPitch + (j & (kChunk - 1));
    return make_vector<N>(
        [&](int r) { return this->stored_pair(i + r * step, j, first[r * step * kPitch]); });
  }

  static const F* axis_of(const PointArrays& points, int axis) {
    return static_cast<const F*>(points.coordinates) + axis * points.stride;
  }
};

// From differences: each lane takes 8 rows by 8 columns.
template <class I>
struct WideNearGeometry : WideTile<I> {
  using F = typename I::F;
  using WideTile<I>::WideTile;
  static constexpr bool masked = true;

  bool accept(int chunk) const {
    const int first_row = lane_index() / 4 * 8;
    const int first_column = lane_index() % 4 * 8;
    const auto& metric = this->interaction.metric;
    F sums[8][8] = {};
#pragma unroll 2
    for (int axis = 0; axis < I::D; ++axis) {
      const auto p =
          load_packets<8>(this->axis_of(this->sides.rows, axis) + this->row_begin + first_row);
      const auto q =
          load_packets<8>(this->axis_of(this->sides.columns, axis) + chunk + first_column);
      PAIRMAT_UNROLL
      for (int e = 0; e < 64; ++e) {
        const F d = p[e / 8] - q[e % 8];
        sums[e / 8][e % 8] += metric.weigh_axis(axis, d).raw * d;
      }
    }
    __syncwarp();
    PAIRMAT_UNROLL
    for (int e = 0; e < 64; ++e) {
      this->r2[(first_row + e / 8) * this->kPitch + first_column + e % 8] =
          metric.common_weight().raw * sums[e / 8][e % 8];
    }
    return true;
  }
};

// From r2 = |u|² + |v|² − 2u·v about a centre among the rows, on the tensor cores. It declines a
// chunk where any r2 cancels to under a quarter of |u|² + |v|², which includes coincident points.
template <class I>
struct WideExpandedGeometry : WideTile<I> {
  using F = typename I::F;
  using WideTile<I>::WideTile;
  static constexpr bool masked = false;

  // Lane (g, t) loads rows 8g to 8g + 7 and columns 4g to 4g + 3, on axes t and t + 4 of each step.
  bool accept(int chunk) const {
    const Sides& sides = this->sides;
    if (sides.correction.replaces || chunk + kChunk > sides.columns.count) return false;
    const int g = lane_index() / 4;
    const int t = lane_index() % 4;
    const auto& metric = this->interaction.metric;
    const F* box =
        static_cast<const F*>(sides.rows.boxes) + Index{this->row_begin / kChunk} * 2 * I::D;
    F products[4][4][4] = {};
    F row_norms[8] = {};
    F column_norms[4] = {};
#pragma unroll 2
    for (int step = 0; step < I::D; step += 8) {
      Fragment<F, 4> a[4];
      Fragment<F, 2> b[4];
      PAIRMAT_UNROLL
      for (int half = 0; half < 2; ++half) {
        const int axis = smaller(step + 4 * half + t, I::D - 1);
        const bool counts = I::D % 8 == 0 || step + 4 * half + t < I::D;
        const F centre = (box[axis] + box[I::D + axis]) / 2;
        const auto p = load_packets<8>(this->axis_of(sides.rows, axis) + this->row_begin + 8 * g);
        const auto q = load_packets<4>(this->axis_of(sides.columns, axis) + chunk + 4 * g);
        PAIRMAT_UNROLL
        for (int m = 0; m < 8; ++m) {
          const F u = counts ? p[m] - centre : 0;
          row_norms[m] += metric.weigh_axis(axis, u).raw * u;
          a[m / 2].set(2 * half + m % 2, u);
        }
        PAIRMAT_UNROLL
        for (int n = 0; n < 4; ++n) {
          const F v = counts ? q[n] - centre : 0;
          const F weighed = metric.weigh_axis(axis, v).raw;
          column_norms[n] += weighed * v;
          b[n].set(half, weighed);
        }
      }
      PAIRMAT_UNROLL
      for (int e = 0; e < 16; ++e) multiply_add(a[e / 4], b[e % 4], products[e / 4][e % 4]);
    }
    sum_over_axes(row_norms);
    sum_over_axes(column_norms);
    bool accurate = true;
    __syncwarp();
    PAIRMAT_UNROLL
    for (int c = 0; c < 8; ++c) {
      // Column 8t + c is column c % 4 of the lanes with g = 2t + c / 4.
      const F column_norm = __shfl_sync(kAllLanes, column_norms[c % 4], 4 * (2 * t + c / 4));
      PAIRMAT_UNROLL
      for (int m = 0; m < 8; ++m) {
        const F norms = row_norms[m] + column_norm;
        const F r2 = norms - 2 * products[m / 2][c % 4][m % 2 * 2 + c / 4];
        accurate &= ::fabs(r2) > ::fabs(norms) / 4;
        this->r2[(8 * g + m) * this->kPitch + 8 * t + c] = metric.common_weight().raw * r2;
      }
    }
    return __all_sync(kAllLanes, accurate);
  }

 private:
  template <int N>
  static void sum_over_axes(F (&norms)[N]) {
    PAIRMAT_UNROLL
    for (int k = 0; k < N; ++k) {
      norms[k] += __shfl_xor_sync(kAllLanes, norms[k], 1);
      norms[k] += __shfl_xor_sync(kAllLanes, norms[k], 2);
    }
  }
};

}  // namespace pairmat
