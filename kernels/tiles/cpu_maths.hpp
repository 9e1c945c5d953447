// Maths for the CPU tile loop: free of branches, so that it vectorises. Subnormal arguments and
// results count as zero. docs/performance.md states the error bounds.
#pragma once

#include "pairmat/kernel/library_maths.hpp"
#include "pairmat/kernel/traits.hpp"

// glibc has vector forms of these. They get names of our own, since GCC would merge sin and cos
// into a call that has none.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#if __GLIBC__ > 2 || __GLIBC_MINOR__ >= 35
// clang-format off
#define PAIRMAT_VECTOR_UNARY(F)                                                                  \
  F(sin) F(cos) F(log) F(log2) F(log10) F(log1p) F(expm1) F(cbrt) F(tan) F(asin) F(acos) F(atan) \
  F(sinh) F(cosh) F(tanh) F(asinh) F(acosh) F(atanh) F(erf) F(erfc)
// clang-format on
// Its hypot is left out, since that loses digits when subnormals are flushed.
#define PAIRMAT_VECTOR_BINARY(F) F(pow) F(atan2)
#else
#define PAIRMAT_VECTOR_UNARY(F) F(sin) F(cos) F(log)
#define PAIRMAT_VECTOR_BINARY(F) F(pow)
#endif
#define PAIRMAT_VECTORISED(symbol) \
  __asm__(symbol) __attribute__((const, nothrow, simd("notinbranch")))
#else
#define PAIRMAT_VECTOR_UNARY(F)
#define PAIRMAT_VECTOR_BINARY(F)
#endif

namespace pairmat {

#define PAIRMAT_DECLARE(name)                                             \
  extern "C" float vector_##name##f(float) PAIRMAT_VECTORISED(#name "f"); \
  extern "C" double vector_##name(double) PAIRMAT_VECTORISED(#name);
PAIRMAT_VECTOR_UNARY(PAIRMAT_DECLARE)
#undef PAIRMAT_DECLARE
#define PAIRMAT_DECLARE(name)                                                    \
  extern "C" float vector_##name##f(float, float) PAIRMAT_VECTORISED(#name "f"); \
  extern "C" double vector_##name(double, double) PAIRMAT_VECTORISED(#name);
PAIRMAT_VECTOR_BINARY(PAIRMAT_DECLARE)
#undef PAIRMAT_DECLARE

template <class F>
struct Format;

template <>
struct Format<float> {
  using Bits = unsigned;
  static constexpr int fraction_bits = 23;
  static constexpr int bias = 127;
  static constexpr float least = __FLT_MIN__;
  static constexpr float most = __FLT_MAX__;
  static constexpr int exp_degree = 7;  // The next Taylor term at ln(2)/2 is 5e-9.
};

template <>
struct Format<double> {
  using Bits = unsigned long long;
  static constexpr int fraction_bits = 52;
  static constexpr int bias = 1023;
  static constexpr double least = __DBL_MIN__;
  static constexpr double most = __DBL_MAX__;
  static constexpr int exp_degree = 13;  // The next is 4e-18.
};

struct CpuMaths : LibraryMaths {
#define PAIRMAT_FORWARD(name)                                \
  static float name(float x) { return vector_##name##f(x); } \
  static double name(double x) { return vector_##name(x); }
  PAIRMAT_VECTOR_UNARY(PAIRMAT_FORWARD)
#undef PAIRMAT_FORWARD
#define PAIRMAT_FORWARD(name)                                            \
  static float name(float x, float y) { return vector_##name##f(x, y); } \
  static double name(double x, double y) { return vector_##name(x, y); }
  PAIRMAT_VECTOR_BINARY(PAIRMAT_FORWARD)
#undef PAIRMAT_FORWARD

  template <class F>
  static void cis(F x, F& cosine, F& sine) {
    cosine = cos(x);
    sine = sin(x);
  }

#ifdef __AVX512F__
  // Wide vectors have a narrow divider, so multiplying is several times faster. Halving and
  // negating the exponent gives a first guess within 3.5%, and each cubic step cubes the error.
  template <class F>
  static F rsqrt(F x) {
    using Bits = typename Format<F>::Bits;
    constexpr auto guess = static_cast<Bits>(1.5 * (Format<F>::bias - 0.045) * kUnit<F>);
    F y = __builtin_bit_cast(F, guess - (__builtin_bit_cast(Bits, x) >> 1));
    for (unsigned step = 0; step < sizeof(F) / 4; ++step) {
      const F error = 1 - x * y * y;
      y += y * error * (F(0.5) + F(0.375) * error);
    }
    y += F(0.5) * y * (1 - x * y * y);
    const F outside = x > 1 ? 0 : x >= 0 ? INFINITY : NAN;
    return (x >= Format<F>::least) & (x <= Format<F>::most) ? y : outside;
  }
#endif

  template <class F>
  static F exp2(F x) {
    const F bounded = within<F>(x, 1);
    const F shifted = bounded + kRounder<F>;
    return power_of_two(shifted) * series<F>(bounded - (shifted - kRounder<F>), ln2);
  }

  // ln(2) is split so that a whole multiple of its first part is exact.
  template <class F>
  static F exp(F x) {
    constexpr double head = 0.693359375;
    constexpr double tail = -2.12194440054690582768e-4;
    const F bounded = within<F>(x, ln2);
    const F shifted = bounded * F(log2e) + kRounder<F>;
    const F whole = shifted - kRounder<F>;
    return power_of_two(shifted) * series<F>(bounded - whole * F(head) - whole * F(tail), 1);
  }

 private:
  template <class F>
  static constexpr double kUnit = static_cast<double>(1ULL << Format<F>::fraction_bits);

  // Adding this rounds to a whole number, and leaves its biased exponent in the low bits.
  template <class F>
  static constexpr F kRounder = F(1.5 * kUnit<F> + Format<F>::bias);

  // At the two bounds the power of two is zero and infinity. NaN passes.
  template <class F>
  static F within(F x, double unit) {
    const F low = F(-Format<F>::bias * unit);
    const F high = F((Format<F>::bias + 1) * unit);
    const F raised = low > x ? low : x;
    return high < raised ? high : raised;
  }

  template <class F>
  static F power_of_two(F shifted) {
    using Bits = typename Format<F>::Bits;
    return __builtin_bit_cast(F, __builtin_bit_cast(Bits, shifted) << Format<F>::fraction_bits);
  }

  // exp(scale * x), from term N on.
  template <class F, int N = 0>
  static F series(F x, double scale, double coefficient = 1) {
    if constexpr (N == Format<F>::exp_degree) {
      return F(coefficient);
    } else {
      return F(coefficient) + x * series<F, N + 1>(x, scale, coefficient * scale / (N + 1));
    }
  }
};

}  // namespace pairmat
