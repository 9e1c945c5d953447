// A warp's 16 x 8 x 8 product on the tensor cores, in full single or double precision. With
// g = lane / 4 and t = lane % 4, a lane holds
//
//   a: (g, t), (g + 8, t), (g, t + 4), (g + 8, t + 4)     b: (t, g), (t + 4, g)
//   sum: (g, 2t), (g, 2t + 1), (g + 8, 2t), (g + 8, 2t + 1)
#pragma once

#include "pairmat/kernel/vector.hpp"

namespace pairmat {

template <class F, int N>
struct Fragment;

template <int N>
struct Fragment<double, N> {
  double values[N];

  void set(int k, double value) { values[k] = value; }
};

// TF32 keeps 11 bits, so a float goes in as two pieces.
template <int N>
struct Fragment<float, N> {
  unsigned head[N];
  unsigned tail[N];

  void set(int k, float value) {
    head[k] = __float_as_uint(value) & 0xffffe000U;
    tail[k] = __float_as_uint(value - __uint_as_float(head[k]));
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
  PAIRMAT_UNROLL
  for (int k = 0; k < 4; ++k) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(sum[k % 2 * 2]), "+d"(sum[k % 2 * 2 + 1])
        : "d"(a[k]), "d"(b[k / 2]));
  }
#endif
}

inline void multiply_add_tf32(const unsigned* a, const unsigned* b, float (&sum)[4]) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// The tensor cores truncate as they accumulate, so callers keep single-precision runs short.
inline void multiply_add(const Fragment<float, 4>& a, const Fragment<float, 2>& b,
                         float (&sum)[4]) {
  multiply_add_tf32(a.tail, b.head, sum);
  multiply_add_tf32(a.head, b.tail, sum);
  multiply_add_tf32(a.head, b.head, sum);
}

}  // namespace pairmat
