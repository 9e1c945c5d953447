// Where the pairs of points of many small matrices come from, and where their entries go.
#pragma once

#include "tiles/strided.hpp"

namespace pairmat {

struct GroupPair {
  int target;  // In the input, or negative.
  int source;
  Index row;  // In the stack, counted in points.
  Index column;
};

// `index` counts the pairs of all groups, row by row. A GPU divides short numbers much faster.
inline GroupPair pair_in(const Groups& groups, Index index) {
  const auto quotient = [](Index a, Index b) -> Index {
    return (a | b) >> 32 == 0 ? static_cast<unsigned>(a) / static_cast<unsigned>(b) : a / b;
  };
  const Index group = quotient(index, groups.pairs_each());
  const Index within = index - group * groups.pairs_each();
  const Index i = groups.lower
                      ? static_cast<int>(sqrtf(2 * static_cast<float>(within) + 0.3F) - 0.5F)
                      : quotient(within, groups.column_count);
  const Index j = within - (groups.lower ? i * (i + 1) / 2 : i * groups.column_count);
  const auto in_input = [&](int listed) { return listed < 0 ? -1 : groups.order[listed]; };
  const Index row = group * groups.row_count + i;
  return {in_input(groups.rows[row]), in_input(groups.columns[group * groups.column_count + j]),
          row, j};
}

template <class Block>
void store_in_stack(const Strided& stack, const GroupPair& pair, int rows, int columns,
                    double diagonal_factor, const Block& block) {
  for (int r = 0; r < rows; ++r) {
    for (int c = 0; c < columns; ++c) {
      const double factor = pair.target == pair.source && r == c ? diagonal_factor : 1;
      store(stack, pair.row * rows + r, pair.column * columns + c, block(r, c) * factor);
    }
  }
}

}  // namespace pairmat
