// Applies the sparse factors, and carries vectors into and out of the preconditioner's order.
#pragma once

#include "tiles/solve/landmark_stages.hpp"
#include "tiles/solve/local_system.hpp"
#include "tiles/strided.hpp"

namespace pairmat::solving {

// A factor has a row for each unknown past the landmarks, with an entry for each unknown of its
// point's members.
struct SparseProduct {
  const void* factor;
  const void* x;  // Vectors, one after another.
  void* y;
  Index stride;
  int vector_count;
  int first_place;
  int width;
  int components;
};

// y = D⁻¹ * factor * x. An index is a vector, of a row.
struct MultiplyRows {
  using Team = Warp;
  static constexpr const char* name = "multiply_rows";
  static constexpr int cpu_task = 512;

  SparseProduct of;
  const int* members;
  const void* inverse_pivots;
  bool definite;

  template <class S>
  void run(Index index) const {
    const Index row = index / of.vector_count;
    const Index start = index % of.vector_count * of.stride;
    const int* listed = members + row / of.components * of.width;
    const S* entries = static_cast<const S*>(of.factor) + row * of.width * of.components;
    S sum = 0;
    for (int slot = Team::rank(); slot < of.width; slot += Team::size) {
      if (listed[slot] < 0) continue;
      const S* x = static_cast<const S*>(of.x) + start + Index{listed[slot]} * of.components;
      for (int c = 0; c < of.components; ++c)
        add_product(sum, entries[slot * of.components + c], x[c]);
    }
    sum = Team::sum(sum);
    if (Team::rank() != 0) return;
    static_cast<S*>(of.y)[start + Index{of.first_place} * of.components + row] =
        sum * inverse_pivot<S>(inverse_pivots, row, definite);
  }
};

// y = factorᵀ * x. An index is a vector, of a column.
struct MultiplyColumns {
  using Team = Warp;
  static constexpr const char* name = "multiply_columns";
  static constexpr int cpu_task = 512;

  SparseProduct of;
  const int* offsets;
  const int* memberships;  // Where each point stands among all rows' members.

  template <class S>
  void run(Index index) const {
    const Index column = index / of.vector_count;
    const Index start = index % of.vector_count * of.stride + Index{of.first_place} * of.components;
    const int* range = offsets + column / of.components;
    const int length = of.width * of.components;
    const S* entries = static_cast<const S*>(of.factor) + column % of.components;
    const S* x = static_cast<const S*>(of.x) + start;
    S sum = 0;
    for (Index k = range[0] + Team::rank(); k < range[1]; k += Team::size) {
      const Index row = Index{memberships[k] / of.width} * of.components;
      const int at = memberships[k] % of.width * of.components;
      for (int c = 0; c < of.components; ++c)
        add_product(sum, entries[(row + c) * length + at], x[row + c]);
    }
    sum = Team::sum(sum);
    if (Team::rank() == 0) static_cast<S*>(of.y)[start + column] = sum;
  }
};

// Between the caller's columns and the preconditioner's vectors. A real preconditioner takes a
// complex column as two vectors. An index is an entry of a column.
struct Reorder {
  using Team = Thread;
  static constexpr const char* name = "reorder";
  static constexpr int cpu_task = 16384;

  Strided given;
  void* vectors;
  const int* order;
  Index rows;
  int components;
  bool splits;
  bool conjugates;
  bool outward;  // given <- alpha * vectors + beta * given
  Complex<double> alpha;
  Complex<double> beta;

  template <class S>
  void run(Index index) const {
    const Index column = index / rows;
    const Index i = index % rows;
    const Index row = Index{order[i / components]} * components + i % components;
    S* own = static_cast<S*>(vectors) + column * (splits ? 2 : 1) * rows + i;
    if (!outward) {
      const Complex<double> value = load(given, row, column);
      own[0] = narrowed<S>(conjugates ? conj(value) : value);
      if (splits) own[rows] = conjugates ? -value.im : value.im;
      return;
    }
    Complex<double> value{real(own[0]), splits ? real(own[rows]) : imag(own[0])};
    value = times(alpha, conjugates ? conj(value) : value);
    if (magnitude(beta) != 0) value += times(beta, load(given, row, column));
    store(given, row, column, value);
  }
};

}  // namespace pairmat::solving

#define PAIRMAT_FACTOR_STAGES                                                                      \
  PAIRMAT_RECORD LaunchRecord launch_record{.threads = SolveLocally::Team::size,                   \
                                            .shared_bytes = most_local_bytes(__CUDA_ARCH__ / 10)}; \
  PAIRMAT_SOLVE_STAGE(SolveLocally, tiles)                                                         \
  PAIRMAT_SOLVE_STAGE(Deflate, deflate)                                                            \
  PAIRMAT_SOLVE_STAGE(AddPanel, add_panel)                                                         \
  PAIRMAT_SOLVE_STAGE(Project, project)                                                            \
  PAIRMAT_SOLVE_STAGE(AddShares, add_shares)                                                       \
  PAIRMAT_SOLVE_STAGE(Expand, expand)                                                              \
  PAIRMAT_SOLVE_STAGE(MultiplyRows, multiply_rows)                                                 \
  PAIRMAT_SOLVE_STAGE(MultiplyColumns, multiply_columns)                                           \
  PAIRMAT_SOLVE_STAGE(Reorder, reorder)
