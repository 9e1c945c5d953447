// A team's product of two factors of any depth, for one square tile of the result.
#pragma once

#include "tiles/team.hpp"

namespace pairmat::solving {

inline constexpr int kTile = 32;

// What a team holds of both factors. Odd pitches keep a GPU's threads on different banks.
template <class S>
struct TileShelf {
  static constexpr int depth = !kOnGpu ? 32 : is_complex<S> ? 8 : 16;
  alignas(64) S right[depth][kTile + (kOnGpu ? 1 : 0)];
  S left[kTile][depth + 1];
  int rows[kTile];  // For the caller's own use.
  int columns[kTile];
};

// After begin(shelf), stock(shelf, first) brings the factors from that depth on, and
// take(shelf, row, column, sum) gets each entry. A GPU's threads form a grid over the tile, and
// each keeps its sums in registers.
template <class S, class Begin, class Stock, class Take>
void multiply_tile(Index depth, const Begin& begin, const Stock& stock, const Take& take) {
#ifdef __CUDACC_RTC__
  __shared__ TileShelf<S> shelves[Warp::block_threads / Warp::size];
  TileShelf<S>& shelf = shelves[threadIdx.x / Warp::size];
#else
  TileShelf<S> shelf;
#endif
  constexpr int kAcross = kOnGpu ? 8 : 1;
  constexpr int kDown = Warp::size / kAcross;
  constexpr int kRowsAtOnce = kOnGpu ? kTile / kDown : is_complex<S> ? 1 : 4;
  const int row = Warp::rank() / kAcross;
  const int column = Warp::rank() % kAcross;
  S sums[kTile / kDown][kTile / kAcross] = {};
  begin(shelf);
  for (Index first = 0; first < depth; first += TileShelf<S>::depth) {
    Warp::meet();
    stock(shelf, first);
    Warp::meet();
    for (int top = 0; top < kTile / kDown; top += kRowsAtOnce) {
      for (int k = 0; k < TileShelf<S>::depth; ++k) {
        PAIRMAT_UNROLL
        for (int i = 0; i < kRowsAtOnce; ++i) {
          const S factor = shelf.left[row + (top + i) * kDown][k];
          for (int j = 0; j < kTile / kAcross; ++j) {
            add_product(sums[top + i][j], factor, shelf.right[k][column + j * kAcross]);
          }
        }
      }
    }
  }
  for (int i = 0; i < kTile / kDown; ++i) {
    for (int j = 0; j < kTile / kAcross; ++j) {
      take(shelf, row + i * kDown, column + j * kAcross, sums[i][j]);
    }
  }
}

}  // namespace pairmat::solving
