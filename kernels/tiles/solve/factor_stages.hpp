// Applies the preconditioner's parts, and carries vectors into and out of its order.
#pragma once

#include "tiles/solve/landmark_stages.hpp"
#include "tiles/solve/local_system.hpp"
#include "tiles/strided.hpp"

namespace pairmat::solving {

// Vectors lie one after another.
struct VectorSet {
  void* numbers;
  Index rows;
  int count;

  template <class S>
  S* vector(Index k) const {
    return static_cast<S*>(numbers) + k * rows;
  }
};

// A factor's row has an entry for each unknown of its point's members.
struct SparseProduct {
  const void* factor;
  VectorSet x;
  VectorSet y;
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

  template <class S>
  void run(Index index) const {
    const Index row = index / of.x.count;
    const int* listed = members + row / of.components * of.width;
    const S* entries = static_cast<const S*>(of.factor) + row * of.width * of.components;
    const S* x = of.x.vector<S>(index % of.x.count);
    S sum = 0;
    for (int c = 0; c < of.components; ++c) {
      for (int slot = Team::rank(); slot < of.width; slot += Team::size) {
        if (listed[slot] < 0) continue;
        add_product(sum, entries[slot * of.components + c],
                    x[Index{listed[slot]} * of.components + c]);
      }
    }
    sum = Team::sum(sum) * static_cast<const S*>(inverse_pivots)[row];
    if (Team::rank() == 0) of.y.vector<S>(index % of.x.count)[row] = sum;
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
    const Index column = index / of.x.count;
    const int* range = offsets + column / of.components;
    const int length = of.width * of.components;
    const S* entries = static_cast<const S*>(of.factor) + column % of.components;
    const S* x = of.x.vector<S>(index % of.x.count);
    S sum = 0;
    for (int c = 0; c < of.components; ++c) {
      for (Index k = range[0] + Team::rank(); k < range[1]; k += Team::size) {
        const Index row = Index{memberships[k] / of.width} * of.components + c;
        add_product(sum, entries[row * length + memberships[k] % of.width * of.components], x[row]);
      }
    }
    sum = Team::sum(sum);
    if (Team::rank() == 0) of.y.vector<S>(index % of.x.count)[column] = sum;
  }
};

// A tall matrix has a row for each of the vectors', and a column for each of the modes'.
struct TallProduct {
  const void* tall;
  VectorSet vectors;
  VectorSet modes;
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
    const Index depth = of.modes.rows;
    const Index vector = index % of.vectors.count;
    const Index column = index / of.vectors.count % (depth / kPanel) * kPanel + Team::rank();
    const Index share = index / of.vectors.count / (depth / kPanel);
    const S* x = of.vectors.vector<S>(vector);
    S own[kPanel / Team::size] = {};
    const Index end = (share + 1) * of.vectors.rows / shares;
    for (Index i = share * of.vectors.rows / shares; i < end; ++i) {
      const S* row = static_cast<const S*>(of.tall) + i * depth + column;
      for (int j = 0; j < kPanel / Team::size; ++j) add_product(own[j], row[j * Team::size], x[i]);
    }
    for (int j = 0; j < kPanel / Team::size; ++j) {
      static_cast<S*>(sums)[(vector * depth + column + j * Team::size) * shares + share] = own[j];
    }
  }
};

// Adds up those shares into the modes. An index is a mode, of a vector.
struct AddShares {
  using Team = Warp;
  static constexpr const char* name = "add_shares";
  static constexpr int cpu_task = 1024;

  Project projection;
  const void* scales;  // Null: 1.

  template <class S>
  void run(Index index) const {
    const VectorSet& modes = projection.of.modes;
    const S* shares = static_cast<const S*>(projection.sums) + index * projection.shares;
    S sum = 0;
    for (int k = Team::rank(); k < projection.shares; k += Team::size) sum += shares[k];
    sum = Team::sum(sum);
    if (scales != nullptr) sum *= static_cast<const S*>(scales)[index % modes.rows];
    if (Team::rank() == 0) modes.vector<S>(0)[index] = sum;
  }
};

// Sets the vectors to tall * modes, or with scales takes diag(scales) times that from them. An
// index is a vector, of a row.
struct Expand {
  using Team = Warp;
  static constexpr const char* name = "expand";
  static constexpr int cpu_task = 1024;
  static constexpr bool is_dense = true;

  TallProduct of;
  const void* scales;

  template <class S>
  void run(Index index) const {
    const Index vector = index % of.vectors.count;
    const Index i = index / of.vectors.count;
    const S* row = static_cast<const S*>(of.tall) + i * of.modes.rows + Team::rank();
    const S* modes = of.modes.vector<S>(vector) + Team::rank();
    S own[kPanel / Team::size] = {};
    for (Index first = 0; first < of.modes.rows; first += kPanel) {
      for (int j = 0; j < kPanel / Team::size; ++j) {
        add_product(own[j], row[first + j * Team::size], modes[first + j * Team::size]);
      }
    }
    S sum = 0;
    for (const S& part : own) sum += part;
    sum = Team::sum(sum);
    if (Team::rank() != 0) return;
    S& y = of.vectors.vector<S>(vector)[i];
    y = scales != nullptr ? y - static_cast<const S*>(scales)[i] * sum : sum;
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
  PAIRMAT_TEAM_STAGE(SolveLocally, tiles)                                                          \
  PAIRMAT_TEAM_STAGE(Deflate, deflate)                                                             \
  PAIRMAT_TEAM_STAGE(AddPanel, add_panel)                                                          \
  PAIRMAT_TEAM_STAGE(PickRows, pick_rows)                                                          \
  PAIRMAT_TEAM_STAGE(Whiten, whiten)                                                               \
  PAIRMAT_TEAM_STAGE(Correlate, correlate)                                                         \
  PAIRMAT_TEAM_STAGE(AddCorrelations, add_correlations)                                            \
  PAIRMAT_TEAM_STAGE(Project, project)                                                             \
  PAIRMAT_TEAM_STAGE(AddShares, add_shares)                                                        \
  PAIRMAT_TEAM_STAGE(Expand, expand)                                                               \
  PAIRMAT_TEAM_STAGE(MultiplyRows, multiply_rows)                                                  \
  PAIRMAT_TEAM_STAGE(MultiplyColumns, multiply_columns)                                            \
  PAIRMAT_TEAM_STAGE(Reorder, reorder)
