// The r2 of ExpandedGeometry from the double-precision tensor cores, for TensorSums in up to three
// dimensions: a row's (u, 1) times a column's (−2v, |v|²), added to |u|².
#pragma once

#include "tiles/gpu_geometry.hpp"
#include "tiles/gpu_mma.hpp"

namespace pairmat {

// Lane (g, t) holds number t of each of its rows, and takes number t of column g of every eight.
template <class I>
struct TensorGeometry {
  using Real = typename I::Real;
  static constexpr int D = I::D;
  static constexpr bool masked = false;
  static constexpr int scratch_bytes = kChunk * 4 * sizeof(double);
  using Row = typename I::template Record<3, true>;
  using Column = typename I::template Record<1, false>;

  const I& interaction;
  ExpandedGeometry<I> expanded;
  double* columns;

  TensorGeometry(const I& of, const Sides& sides, const TilePlace& place)
      : interaction(of),
        expanded(of, sides, place),
        columns(reinterpret_cast<double*>(place.scratch)) {}

  bool accept(int chunk) const {
    if (!expanded.accept(chunk)) return false;
    const auto own = expanded.column(chunk + lane_index()).numbers;
    __syncwarp();
    PAIRMAT_UNROLL
    for (int k = 0; k < 4; ++k)
      columns[4 * lane_index() + k] = k < D ? own[k].raw : k == 3 ? own[D].raw : 0;
    return true;
  }

  Row row(int i) const {
    const auto full = expanded.row(i).numbers;
    double number = lane_index() % 4 == 3 ? 1 : 0;
    PAIRMAT_UNROLL
    for (int k = 0; k < D; ++k) number = lane_index() % 4 == k ? full[k].raw : number;
    // The product wants |u|² in two registers. A plain copy would be made anew for every product.
    Row result{{full[D], __shfl_xor_sync(kAllLanes, full[D].raw, 1), number}};
    result.load_rest(expanded.sides.rows, i);
    return result;
  }

  Column column(int j) const {
    Column result{};
    result.load_rest(expanded.sides.columns, j);
    return result;
  }

  // The pairs of a lane's rows with its two columns among the eight from `first` in the chunk.
  template <int N>
  auto fragment_pairs(const Row (&rows)[N], int first) const {
    const double right = columns[4 * first + lane_index()];
    Vector<Vector<Pair<Real, D>, N>, 2> pairs{};
    PAIRMAT_UNROLL
    for (int r = 0; r < N; r += 2) {
      const auto& upper = rows[r].numbers;
      const auto& lower = rows[r + 1].numbers;
      double r2[4] = {upper[0].raw, upper[1].raw, lower[0].raw, lower[1].raw};
      multiply_add_16x8x4(upper[2].raw, lower[2].raw, right, r2);
      PAIRMAT_UNROLL
      for (int k = 0; k < 4; ++k) pairs[k % 2][r + k / 2].r2 = r2[k];
    }
    return pairs;
  }
};

}  // namespace pairmat
