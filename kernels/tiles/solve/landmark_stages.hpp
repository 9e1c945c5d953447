// Builds the landmark block. Its tall matrices have a row for each unknown, and their columns come
// in panels.
#pragma once

#include "tiles/solve/tile_product.hpp"

namespace pairmat::solving {

inline constexpr int kPanel = kTile;

// Takes left * D⁻¹ * rightᵀ out of a stack of entries. An index is a tile of a group.
struct Deflate {
  using Team = Warp;
  static constexpr const char* name = "deflate";
  static constexpr int cpu_task = 8;
  static constexpr bool is_dense = true;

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

  template <class S>
  void run(Index index) const {
    const Index group = index / tiles_each();
    Index across = index % tiles_each();
    Index down = groups.lower ? 0 : across / tiles_for(groups.column_count);
    across -= down * tiles_for(groups.column_count);
    while (groups.lower && across > down) across -= ++down;
    S* corner = static_cast<S*>(stack.data) + across * kTile * stack.column_stride +
                (group * groups.row_count * components + down * kTile) * stack.row_stride;
    const bool triangle = groups.lower && down == across;
    multiply_tile<S>(
        depth,
        [&](TileShelf<S>& shelf) {
          for (int k = Team::rank(); k < kTile; k += Team::size) {
            shelf.rows[k] = unknown(groups.rows, groups.row_count, group, down * kTile + k);
            shelf.columns[k] =
                unknown(groups.columns, groups.column_count, group, across * kTile + k);
          }
        },
        [&](TileShelf<S>& shelf, Index first) { stock(shelf, first); },
        [&](const TileShelf<S>& shelf, int r, int c, S sum) {
          if (shelf.rows[r] < 0 || shelf.columns[c] < 0 || (triangle && c > r)) return;
          corner[r * stack.row_stride + c * stack.column_stride] -= sum;
        });
  }

  // Negative if there is none.
  int unknown(const int* lists, int length, Index group, Index k) const {
    const int point = k / components < length ? lists[group * length + k / components] : -1;
    return point < 0 ? -1 : point * components + static_cast<int>(k % components);
  }

  // What is stocked for a missing unknown is never used.
  template <class S>
  void stock(TileShelf<S>& shelf, Index first) const {
    constexpr int kAlong = smaller(Team::size, TileShelf<S>::depth);
    const S* pivots = static_cast<const S*>(inverse_pivots) + first;
    for (int step = 0; step < kTile; step += Team::size / kAlong) {
      const int i = step + Team::rank() / kAlong;
      const S* of_row =
          static_cast<const S*>(left) + Index{larger(shelf.rows[i], 0)} * pitch + first;
      const S* of_column =
          static_cast<const S*>(right) + Index{larger(shelf.columns[i], 0)} * pitch + first;
      for (int along = 0; along < TileShelf<S>::depth; along += kAlong) {
        const int k = along + Team::rank() % kAlong;
        shelf.left[i][k] = of_row[k] * pivots[k];
        shelf.right[k][i] = of_column[k];
      }
    }
  }
};

// Copies the rows of some points out of a panel. An index is an entry.
struct PickRows {
  using Team = Thread;
  static constexpr const char* name = "pick_rows";
  static constexpr int cpu_task = 1024;

  const void* panel;
  const int* points;
  void* picked;
  int components;

  template <class S>
  void run(Index index) const {
    const Index each = Index{components} * kPanel;
    static_cast<S*>(picked)[index] =
        static_cast<const S*>(panel)[points[index / each] * each + index % each];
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
  // The panel's own rows start again from those of the identity, so that a square matrix ends up
  // with the inverse of the whole triangle.
  bool inverts;

  template <class S>
  void run(Index index) const {
    const Index own = index - first_column;
    const bool restarts = inverts && own >= 0 && own < kPanel;
    S sums[kPanel / Team::size] = {};
    for (int k = 0; k < kPanel; ++k) {
      const S entry =
          restarts ? S(k == own ? 1 : 0) : static_cast<const S*>(deflated)[index * kPanel + k];
      const S* factors = static_cast<const S*>(inverse) + k * kPanel + Team::rank();
      for (int j = 0; j < kPanel / Team::size; ++j)
        add_product(sums[j], entry, factors[j * Team::size]);
    }
    S* row = static_cast<S*>(tall) + index * pitch + Team::rank();
    for (int j = 0; j < kPanel / Team::size; ++j) row[first_column + j * Team::size] = sums[j];
    for (int j = 0; restarts && j < first_column; j += Team::size) row[j] = 0;
  }
};

// A sparse factor times a tall matrix. An index is a row, of a panel.
struct Whiten {
  using Team = Warp;
  static constexpr const char* name = "whiten";
  static constexpr int cpu_task = 256;
  static constexpr bool is_dense = true;

  const void* factor;
  const int* members;
  const void* tall;
  void* result;
  Index rows;
  int pitch;
  int result_pitch;
  int width;
  int components;

  template <class S>
  void run(Index index) const {
    const Index row = index % rows;
    const Index column = index / rows * kPanel + Team::rank();
    const int* listed = members + row / components * width;
    const S* entries = static_cast<const S*>(factor) + row * width * components;
    S sums[kPanel / Team::size] = {};
    for (int c = 0; c < components; ++c) {
      for (int slot = 0; slot < width; ++slot) {
        // A missing neighbour's entry is zero.
        const Index unknown = Index{larger(listed[slot], 0)} * components + c;
        const S* values = static_cast<const S*>(tall) + unknown * pitch + column;
        for (int j = 0; j < kPanel / Team::size; ++j) {
          add_product(sums[j], entries[slot * components + c], values[j * Team::size]);
        }
      }
    }
    S* values = static_cast<S*>(result) + row * result_pitch + column;
    for (int j = 0; j < kPanel / Team::size; ++j) values[j * Team::size] = sums[j];
  }
};

// Shares of leftᵀ * diag(weights) * right, for one panel of the right. An index is a tile, of a
// share of the rows.
struct Correlate {
  using Team = Warp;
  static constexpr const char* name = "correlate";
  static constexpr int cpu_task = 1;
  static constexpr bool is_dense = true;

  const void* left;  // These two are from their first column in use on.
  const void* right;
  const void* weights;
  void* sums;
  Index rows;
  int pitch;
  int tiles;
  int shares;

  template <class S>
  void run(Index index) const {
    const Index top = index / tiles * rows / shares;
    const Index count = (index / tiles + 1) * rows / shares - top;
    const S* of_rows = static_cast<const S*>(left) + top * pitch + index % tiles * kTile;
    const S* of_columns = static_cast<const S*>(right) + top * pitch;
    multiply_tile<S>(
        count, [](TileShelf<S>& /*shelf*/) {},
        [&](TileShelf<S>& shelf, Index first) {
          for (int k = 0; k < TileShelf<S>::depth; ++k) {
            const Index i = first + k < count ? first + k : 0;
            const S weight = first + k < count ? static_cast<const S*>(weights)[top + i] : S(0);
            for (int j = Team::rank(); j < kTile; j += Team::size) {
              shelf.left[j][k] = of_rows[i * pitch + j];
              shelf.right[k][j] = of_columns[i * pitch + j] * weight;
            }
          }
        },
        [&](const TileShelf<S>& /*shelf*/, int r, int c, S sum) {
          static_cast<S*>(sums)[(index * kTile + r) * kTile + c] = sum;
        });
  }
};

// Adds up those shares, and a diagonal in the first tile. An index is an entry.
struct AddCorrelations {
  using Team = Thread;
  static constexpr const char* name = "add_correlations";
  static constexpr int cpu_task = 1024;

  Correlate of;
  const void* diagonal;
  void* panel;

  template <class S>
  void run(Index index) const {
    S sum = index / kTile == index % kTile ? static_cast<const S*>(diagonal)[index % kTile] : S(0);
    const S* shares = static_cast<const S*>(of.sums) + index;
    for (Index k = 0; k < of.shares; ++k) sum += shares[k * of.tiles * kTile * kTile];
    static_cast<S*>(panel)[index] = sum;
  }
};

}  // namespace pairmat::solving
