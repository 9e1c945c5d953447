// The landmark block: the first columns of A = L D U, worked out a panel at a time.
//
// Each side has a tall matrix with a row for each unknown: L D for the rows of A, and the transpose
// of D U for its columns. In the landmarks' own rows it holds the inverse of the other side's
// triangle instead, so that no triangular system is ever solved.
#pragma once

#include "tiles/solve/team.hpp"

namespace pairmat::solving {

inline constexpr int kPanel = 32;

// Takes the landmarks' part, left * D⁻¹ * rightᵀ, out of a stack of A's entries. An index is a
// square tile of a group.
struct Deflate {
  using Team = Warp;
  static constexpr const char* name = "deflate";
  static constexpr int cpu_task = 8;
  static constexpr bool is_dense = true;
  static constexpr int kTile = 32;

  Groups groups;
  Strided stack;
  const void* left;
  const void* right;
  const void* inverse_pivots;
  int pitch;
  int depth;
  int components;

  constexpr Index tiles_for(int points) const {
    return parts_for(Index{points} * components, kTile);
  }
  constexpr Index tiles_each() const {
    const Index down = tiles_for(groups.row_count);
    return groups.lower ? down * (down + 1) / 2 : down * tiles_for(groups.column_count);
  }

  // What a team holds of both factors. Odd pitches keep a GPU's threads on different banks.
  template <class S>
  struct Shelf {
    static constexpr int depth = !kOnGpu ? 32 : is_complex<S> ? 8 : 16;
    alignas(64) S right[depth][kTile + (kOnGpu ? 1 : 0)];
    S left[kTile][depth + 1];
    int rows[kTile];  // Unknowns, or negative.
    int columns[kTile];
  };

  template <class S>
  void run(Index index) const {
#ifdef __CUDACC_RTC__
    __shared__ Shelf<S> shelves[Team::block_threads / Team::size];
    Shelf<S>& shelf = shelves[threadIdx.x / Team::size];
#else
    Shelf<S> shelf;
#endif
    const Index group = index / tiles_each();
    Index across = index % tiles_each();
    Index down = groups.lower ? 0 : across / tiles_for(groups.column_count);
    across -= down * tiles_for(groups.column_count);
    while (groups.lower && across > down) across -= ++down;
    for (int k = Team::rank(); k < kTile; k += Team::size) {
      shelf.rows[k] = unknown(groups.rows, groups.row_count, group, down * kTile + k);
      shelf.columns[k] = unknown(groups.columns, groups.column_count, group, across * kTile + k);
    }

    // A GPU's threads form a grid over the tile, and each keeps all its sums in registers.
    constexpr int kAcross = kOnGpu ? 8 : 1;
    constexpr int kDown = Team::size / kAcross;
    constexpr int kRowsAtOnce = kOnGpu ? kTile / kDown : is_complex<S> ? 1 : 4;
    const int row = Team::rank() / kAcross;
    const int column = Team::rank() % kAcross;
    S sums[kTile / kDown][kTile / kAcross] = {};
    for (int first = 0; first < depth; first += shelf.depth) {
      Team::meet();
      stock(shelf, first);
      Team::meet();
      for (int top = 0; top < kTile / kDown; top += kRowsAtOnce) {
        for (int k = 0; k < shelf.depth; ++k) {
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
    S* corner = static_cast<S*>(stack.data) + across * kTile * stack.column_stride +
                (group * groups.row_count * components + down * kTile) * stack.row_stride;
    for (int i = 0; i < kTile / kDown; ++i) {
      for (int j = 0; j < kTile / kAcross; ++j) {
        const int r = row + i * kDown;
        const int c = column + j * kAcross;
        const bool unused = groups.lower && down == across && c > r;
        if (shelf.rows[r] < 0 || shelf.columns[c] < 0 || unused) continue;
        corner[r * stack.row_stride + c * stack.column_stride] -= sums[i][j];
      }
    }
  }

  int unknown(const int* lists, int length, Index group, Index k) const {
    const int point = k / components < length ? lists[group * length + k / components] : -1;
    return point < 0 ? -1 : point * components + static_cast<int>(k % components);
  }

  // What is stocked for a missing unknown is never used.
  template <class S>
  void stock(Shelf<S>& shelf, int first) const {
    constexpr int kAlong = smaller(Team::size, Shelf<S>::depth);
    const S* pivots = static_cast<const S*>(inverse_pivots) + first;
    for (int step = 0; step < kTile; step += Team::size / kAlong) {
      const int i = step + Team::rank() / kAlong;
      const S* of_row =
          static_cast<const S*>(left) + Index{larger(shelf.rows[i], 0)} * pitch + first;
      const S* of_column =
          static_cast<const S*>(right) + Index{larger(shelf.columns[i], 0)} * pitch + first;
      for (int along = 0; along < shelf.depth; along += kAlong) {
        const int k = along + Team::rank() % kAlong;
        shelf.left[i][k] = of_row[k] * pivots[k];
        shelf.right[k][i] = of_column[k];
      }
    }
  }
};

// Adds a panel to a tall matrix: its deflated entries times the inverse of its own triangle. An
// index is an unknown.
struct AddPanel {
  using Team = Warp;
  static constexpr const char* name = "add_panel";
  static constexpr int cpu_task = 512;
  static constexpr bool is_dense = true;

  const void* deflated;  // These two have kPanel columns.
  const void* inverse;
  void* tall;
  int pitch;
  int first_column;
  int first_unknown;
  int unknowns;

  template <class S>
  void run(Index index) const {
    const Index own = index - first_unknown;
    const bool is_landmark = own >= 0 && own < unknowns;
    S sums[kPanel / Team::size] = {};
    for (int k = 0; k < unknowns; ++k) {
      const S entry =
          is_landmark ? S(k == own ? 1 : 0) : static_cast<const S*>(deflated)[index * kPanel + k];
      const S* factors = static_cast<const S*>(inverse) + k * kPanel + Team::rank();
      for (int j = 0; j < kPanel / Team::size; ++j)
        add_product(sums[j], entry, factors[j * Team::size]);
    }
    S* row = static_cast<S*>(tall) + index * pitch + Team::rank();
    for (int j = 0; j < kPanel / Team::size; ++j) row[first_column + j * Team::size] = sums[j];
    for (int j = 0; is_landmark && j < first_column; j += Team::size) row[j] = 0;
  }
};

// What the stages that apply the landmark block share.
struct TallProduct {
  const void* tall;
  void* vectors;  // One after another.
  void* modes;    // Likewise, with a number for each column of the tall matrix.
  Index stride;
  int vector_count;
  int pitch;
  int depth;
  int first_row;
  int rows;
};

// Shares of tallᵀ * vectors. An index is a vector, of a panel, of a share of the rows.
struct Project {
  using Team = Warp;
  static constexpr const char* name = "project";
  static constexpr int cpu_task = 8;
  static constexpr bool is_dense = true;

  TallProduct of;
  void* sums;
  int shares;

  template <class S>
  void run(Index index) const {
    const Index vector = index % of.vector_count;
    const Index column = index / of.vector_count % (of.depth / kPanel) * kPanel + Team::rank();
    const Index share = index / of.vector_count / (of.depth / kPanel);
    const S* x = static_cast<const S*>(of.vectors) + vector * of.stride;
    S own[kPanel / Team::size] = {};
    const Index end = of.first_row + (share + 1) * of.rows / shares;
    for (Index i = of.first_row + share * of.rows / shares; i < end; ++i) {
      const S* row = static_cast<const S*>(of.tall) + i * of.pitch + column;
      for (int j = 0; j < kPanel / Team::size; ++j) add_product(own[j], row[j * Team::size], x[i]);
    }
    for (int j = 0; j < kPanel / Team::size; ++j) {
      static_cast<S*>(sums)[(vector * of.depth + column + j * Team::size) * shares + share] =
          own[j];
    }
  }
};

// A pivot's reciprocal, or its modulus where M is to be definite.
template <class S>
S inverse_pivot(const void* inverse_pivots, Index k, bool definite) {
  const S z = static_cast<const S*>(inverse_pivots)[k];
  if (!definite) return z;
  return is_complex<S> ? ::hypot(real(z), imag(z)) : magnitude(z);
}

// Sets the modes to D⁻¹ times the projection, or takes that from them. An index is a mode.
struct AddShares {
  using Team = Warp;
  static constexpr const char* name = "add_shares";
  static constexpr int cpu_task = 1024;

  Project projection;
  const void* inverse_pivots;
  bool definite;
  bool subtracts;

  template <class S>
  void run(Index index) const {
    const S* shares = static_cast<const S*>(projection.sums) + index * projection.shares;
    S sum = 0;
    for (int k = Team::rank(); k < projection.shares; k += Team::size) sum += shares[k];
    sum = Team::sum(sum);
    if (Team::rank() != 0) return;
    // The first projection also eliminates, which needs D itself, so it is kept beside the modes.
    const Index mode = index % projection.of.depth;
    S* signed_modes = static_cast<S*>(projection.of.modes);
    S* modes = signed_modes + Index{projection.of.vector_count} * projection.of.depth;
    const S exact = sum * inverse_pivot<S>(inverse_pivots, mode, false);
    signed_modes[index] = subtracts ? modes[index] - exact : exact;
    if (!subtracts) modes[index] = sum * inverse_pivot<S>(inverse_pivots, mode, definite);
  }
};

// Sets rows of the vectors to tall * modes, or takes that from them. An index is a vector, of a
// row.
struct Expand {
  using Team = Warp;
  static constexpr const char* name = "expand";
  static constexpr int cpu_task = 1024;
  static constexpr bool is_dense = true;

  TallProduct of;
  bool subtracts;

  template <class S>
  void run(Index index) const {
    const Index vector = index % of.vector_count;
    const Index i = of.first_row + index / of.vector_count;
    const S* row = static_cast<const S*>(of.tall) + i * of.pitch + Team::rank();
    const S* modes = static_cast<const S*>(of.modes) + vector * of.depth + Team::rank();
    S own[kPanel / Team::size] = {};
    for (int first = 0; first < of.depth; first += kPanel) {
      for (int j = 0; j < kPanel / Team::size; ++j) {
        add_product(own[j], row[first + j * Team::size], modes[first + j * Team::size]);
      }
    }
    S sum = 0;
    for (const S& part : own) sum += part;
    sum = Team::sum(sum);
    S& y = static_cast<S*>(of.vectors)[vector * of.stride + i];
    if (Team::rank() == 0) y = subtracts ? y - sum : sum;
  }
};

}  // namespace pairmat::solving
