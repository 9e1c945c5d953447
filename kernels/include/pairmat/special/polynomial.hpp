// Polynomials, and fitting one to a function when a kernel is constructed.
#pragma once

#include "pairmat/kernel/vector.hpp"

// Keeps a long loop from being copied out, which would cost more compile time than it saves.
#if defined(__CUDACC_RTC__) || defined(__clang__)
#define PAIRMAT_ROLLED _Pragma("unroll 1")
#else
#define PAIRMAT_ROLLED _Pragma("GCC unroll 1")
#endif

namespace pairmat {

// The sum of coefficients[k] · x^k.
template <class C, int N, class X>
auto polynomial(const Vector<C, N>& coefficients, const X& x) {
  decltype(coefficients[0] * x) sum = coefficients[N - 1];
  PAIRMAT_UNROLL
  for (int k = N - 2; k >= 0; --k) sum = sum * x + coefficients[k];
  return sum;
}

// The coefficients of the polynomial through a function's values at the N Chebyshev points of
// [-1, 1]. The function takes a double, and gives a double or a Complex<double>.
template <class C, int N, class Function>
Vector<C, N> fit_polynomial(const Function& function) {
  double nodes[N];
  decltype(function(0.0)) c[N];
  PAIRMAT_ROLLED
  for (int k = 0; k < N; ++k) {
    nodes[k] = cos(pi * (k + 0.5) / N);
    c[k] = function(nodes[k]);
  }
  // Newton's divided differences, then his form multiplied out.
  PAIRMAT_ROLLED
  for (int order = 1; order < N; ++order) {
    PAIRMAT_ROLLED
    for (int k = N - 1; k >= order; --k) c[k] = (c[k] - c[k - 1]) / (nodes[k] - nodes[k - order]);
  }
  PAIRMAT_ROLLED
  for (int order = N - 2; order >= 0; --order) {
    PAIRMAT_ROLLED
    for (int k = order; k < N - 1; ++k) c[k] -= nodes[order] * c[k + 1];
  }
  return make_vector<N>([&](int k) { return C(c[k]); });
}

}  // namespace pairmat
