// How the CPU loops spread their work over SIMD lanes.
#pragma once

#include "pairmat/kernel/vector.hpp"

#ifdef __clang__
#define PAIRMAT_SIMD _Pragma("clang loop vectorize(assume_safety) unroll(disable)")
#else
#define PAIRMAT_SIMD _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

namespace pairmat {

inline constexpr int kSimdLanes = 16;

template <class Real, class F, int N, int Pitch>
Vector<Real, N> gathered(const F (&fields)[N][Pitch], Index i) {
  return make_vector<N>([&](int f) { return Real(fields[f][i]); });
}

template <int N, class F>
F lane_sum(const F* values) {
  if constexpr (N == 1) {
    return values[0];
  } else {
    F halves[N / 2];
    for (int k = 0; k < N / 2; ++k) halves[k] = values[k] + values[k + N / 2];
    return lane_sum<N / 2>(halves);
  }
}

}  // namespace pairmat
