// A warp's 16 x 8 x 8 product on the tensor cores, in full single or double precision. With
// g = lane / 4 and t = lane % 4, a lane holds
//
//   a: (g, t), (g + 8, t), (g, t + 4), (g + 8, t + 4)     b: (t, g), (t + 4, g)
//   sum: (g, 2t), (g, 2t + 1), (g + 8, 2t), (g + 8, 2t + 1)
#pragma once

#include "tiles/gpu_warp.hpp"

namespace pairmat {

template <class F, int N>
struct Fragment {
  F values[N];

  void set(int k, F value) { values[k] = value; }
};

template <class F, int N, class Element>
Fragment<F, N> fragment_of(const Element& element) {
  Fragment<F, N> fragment;
  PAIRMAT_UNROLL
  for (int k = 0; k < N; ++k) fragment.set(k, element(k));
  return fragment;
}

// Half of the product: a lane holds (g, t) and (g + 8, t) on the left, and (t, g) on the right.
inline void multiply_add_16x8x4(double upper, double lower, double right, double (&sum)[4]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, "
      "%2, %3};"
      : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
      : "d"(upper), "d"(lower), "d"(right));
#else
  PAIRMAT_UNROLL
  for (int k = 0; k < 4; k += 2) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(sum[k]), "+d"(sum[k + 1])
        : "d"(k == 0 ? upper : lower), "d"(right));
  }
#endif
}

#if __CUDA_ARCH__ < 800

// These cards have neither instruction, so the lanes pass their numbers round.
template <class F>
void multiply_add(const Fragment<F, 4>& a, const Fragment<F, 2>& b, F (&sum)[4]) {
  PAIRMAT_UNROLL
  for (int k = 0; k < 8; ++k) {
    PAIRMAT_UNROLL
    for (int e = 0; e < 4; ++e) {
      sum[e] += __shfl_sync(kAllLanes, a.values[k / 4 * 2 + e / 2], lane_index() / 4 * 4 + k % 4) *
                __shfl_sync(kAllLanes, b.values[k / 4], (lane_index() % 4 * 2 + e % 2) * 4 + k % 4);
    }
  }
}

#else

// TF32 keeps 11 bits, so a float is cut into a head and a tail. Heads multiply in TF32. The two
// cross terms are 2¹⁰ times smaller, so they share one product of pairs of 8-bit numbers: the left
// factor's (tail, head) by the right one's (value, tail).
template <int N>
struct Fragment<float, N> {
  unsigned head[N];
  unsigned cross[N];

  void set(int k, float value) {
    head[k] = __float_as_uint(value) & 0xffffe000U;
    const float tail = value - __uint_as_float(head[k]);
    constexpr bool left = N == 4;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;"
        : "=r"(cross[k])
        : "f"(left ? tail : value), "f"(left ? __uint_as_float(head[k]) : tail));
  }
};

inline void multiply_add(const Fragment<double, 4>& left, const Fragment<double, 2>& right,
                         double (&sum)[4]) {
  const double* a = left.values;
  const double* b = right.values;
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
  multiply_add_16x8x4(a[0], a[1], b[0], sum);
  multiply_add_16x8x4(a[2], a[3], b[1], sum);
#endif
}

#define PAIRMAT_MMA(form, a, b)                                                                   \
  asm("mma.sync.aligned." form " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])                                    \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

// The tensor cores truncate as they accumulate, so callers keep single-precision runs short.
inline void multiply_add(const Fragment<float, 4>& a, const Fragment<float, 2>& b,
                         float (&sum)[4]) {
  PAIRMAT_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", a.cross, b.cross);
  PAIRMAT_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", a.head, b.head);
}

#undef PAIRMAT_MMA

#endif

}  // namespace pairmat
