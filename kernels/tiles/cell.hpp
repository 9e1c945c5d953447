// One piece of work for a warp or a CPU thread: where it lies, and which pairs it leaves out.
#pragma once

#include "tiles/strided.hpp"

namespace pairmat {

// A tile sums this many chunks before it adds to its slot, so that rounding errors stay flat in N.
inline constexpr int kChunksPerRun = 4;

// The bits of the chunk at `chunk_begin` that stand for columns below `column`.
inline unsigned bits_below(int column, int chunk_begin) {
  const int count = column - chunk_begin;
  return count <= 0 ? 0U : count >= kChunk ? ~0U : (1U << count) - 1;
}

// The columns that may coincide with any of a tile's rows. Their ranges ascend with the rows.
struct CoincidentColumns {
  int first;
  int last;

  CoincidentColumns(const PointArrays& rows, int row_begin, int count)
      : first(rows.first[row_begin]), last(rows.last[row_begin + count - 1]) {}

  bool reach(int chunk_begin) const {
    return first < last && first < chunk_begin + kChunk && last > chunk_begin;
  }
};

// A plain step pairs every group of rows with one group of columns. Mirrored step s pairs group g
// with group (g + s) mod n: with n odd, steps 0 to n / 2 meet each pair of groups once. Every cell
// writes slots of its own, so the order of the sums is fixed without atomics between cells.
template <class F, bool Mirrored, int OutputFields>
struct Cell {
  int row_begin;
  int row_end;
  int column_begin;
  int column_end;
  bool on_diagonal;  // Mirrored, so only the upper triangle is evaluated.
  Index slot_stride;
  F* row_slot;
  F* column_slot;

  Cell(const TileArguments& a, Index index) : slot_stride(a.grid.slot_stride()) {
    const int group = static_cast<int>(index % a.grid.row_groups);
    const int step_in_pass = static_cast<int>(index / a.grid.row_groups);
    const int step = a.first_step + step_in_pass;
    row_begin = group * a.grid.cell_rows;
    row_end = smaller(row_begin + a.grid.cell_rows, a.sides.rows.count);
    column_begin = (Mirrored ? (group + step) % a.grid.row_groups : step) * a.grid.cell_columns;
    column_end = smaller(column_begin + a.grid.cell_columns, a.sides.columns.count);
    on_diagonal = Mirrored && step == 0;
    const Index slot_size = OutputFields * slot_stride;
    row_slot = static_cast<F*>(a.slots) + slot_size * step_in_pass * (Mirrored ? 2 : 1);
    column_slot = row_slot + slot_size;
  }

  // A bit for each column of the chunk that is padding, coincident, replaced or mirrored.
  unsigned left_out(const Sides& sides, int row, int chunk_begin) const {
    unsigned bits = ~bits_below(sides.columns.count, chunk_begin);
    bits |= bits_below(sides.rows.last[row], chunk_begin) &
            ~bits_below(sides.rows.first[row], chunk_begin);
    if (on_diagonal) bits |= bits_below(row, chunk_begin);
    if (sides.correction.replaces) {
      const SparseRows& sparse = sides.correction;
      const int stored_row = smaller(row, sides.rows.count - 1);
      for (Index entry = first_entry_from(sparse, stored_row, chunk_begin);
           entry < sparse.offsets[stored_row + 1] && sparse.columns[entry] < chunk_begin + kChunk;
           ++entry) {
        bits |= 1U << (sparse.columns[entry] - chunk_begin);
      }
    }
    return bits;
  }
};

}  // namespace pairmat
