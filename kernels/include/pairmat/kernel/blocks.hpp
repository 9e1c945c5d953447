// Ready-made entries for block kernels. Any struct with these members is a block:
//
//   using Scalar = T;                 or Complex<T>
//   static constexpr int rows, columns;
//   apply(x, y)                       y += B x, for Vectors x and y
//   apply_transposed(x, y)            y += Bᵀ x; optional, and faster than doing without
#pragma once

#include "pairmat/kernel/vector.hpp"

namespace pairmat {

template <class T, int Rows, int Columns>
struct Matrix {
  using Scalar = T;
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  T entries[Rows][Columns];

  constexpr T& operator()(int i, int j) { return entries[i][j]; }
  constexpr const T& operator()(int i, int j) const { return entries[i][j]; }

  template <class X>
  void apply(const Vector<X, Columns>& x, Vector<X, Rows>& y) const {
    PAIRMAT_UNROLL
    for (int e = 0; e < Rows * Columns; ++e) {
      add_product(y[e / Columns], entries[e / Columns][e % Columns], x[e % Columns]);
    }
  }

  template <class X>
  void apply_transposed(const Vector<X, Rows>& x, Vector<X, Columns>& y) const {
    PAIRMAT_UNROLL
    for (int e = 0; e < Rows * Columns; ++e) {
      add_product(y[e % Columns], entries[e / Columns][e % Columns], x[e / Columns]);
    }
  }
};

// identity * I + dyad * d dᵀ, the form of every isotropic tensor kernel.
template <class S, class T = S, int N = 3>
struct Isotropic {
  using Scalar = S;
  static constexpr int rows = N;
  static constexpr int columns = N;
  S identity;
  S dyad;
  Vector<T, N> d;

  template <class X>
  void apply(const Vector<X, N>& x, Vector<X, N>& y) const {
    const X along = dyad * dot(d, x);
    PAIRMAT_UNROLL
    for (int k = 0; k < N; ++k) {
      add_product(y[k], identity, x[k]);
      add_product(y[k], d[k], along);
    }
  }

  template <class X>
  void apply_transposed(const Vector<X, N>& x, Vector<X, N>& y) const {
    apply(x, y);
  }
};

}  // namespace pairmat
