// The platform's own maths functions: what the oracle uses, and what fast maths falls back on.
#pragma once

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): the global names are the ones CUDA has.
#endif

// clang-format off
#define PAIRMAT_UNARY_FUNCTIONS(F)                                                               \
  F(sqrt) F(cbrt) F(exp) F(exp2) F(expm1) F(log) F(log2) F(log10) F(log1p) F(sin) F(cos) F(tan)  \
  F(asin) F(acos) F(atan) F(sinh) F(cosh) F(tanh) F(asinh) F(acosh) F(atanh) F(erf) F(erfc)      \
  F(tgamma) F(lgamma) F(fabs) PAIRMAT_STEP_FUNCTIONS(F)
#define PAIRMAT_STEP_FUNCTIONS(F) F(floor) F(ceil) F(trunc) F(round) F(rint) F(nearbyint) F(logb)
#define PAIRMAT_BINARY_FUNCTIONS(F) F(pow) F(atan2) F(hypot) F(fmod) F(remainder) F(nextafter)
// clang-format on

namespace pairmat {

#define PAIRMAT_IMPORT(name) using ::name;
PAIRMAT_UNARY_FUNCTIONS(PAIRMAT_IMPORT)
PAIRMAT_BINARY_FUNCTIONS(PAIRMAT_IMPORT)
#undef PAIRMAT_IMPORT
using ::copysign;
using ::fdim;
using ::fma;
using ::fmax;
using ::fmin;

inline constexpr double pi = 3.141592653589793238;
inline constexpr double ln2 = 0.693147180559945309;
inline constexpr double log2e = 1.442695040888963407;

inline float not_a_number() {
#ifdef __CUDACC_RTC__
  return __int_as_float(0x7fffffff);
#else
  return NAN;
#endif
}

struct LibraryMaths {
#define PAIRMAT_FORWARD(name)                         \
  static float name(float x) { return ::name##f(x); } \
  static double name(double x) { return ::name(x); }
  PAIRMAT_UNARY_FUNCTIONS(PAIRMAT_FORWARD)
#undef PAIRMAT_FORWARD
#define PAIRMAT_FORWARD(name)                                     \
  static float name(float x, float y) { return ::name##f(x, y); } \
  static double name(double x, double y) { return ::name(x, y); }
  PAIRMAT_BINARY_FUNCTIONS(PAIRMAT_FORWARD)
  PAIRMAT_FORWARD(copysign)
#undef PAIRMAT_FORWARD

  template <class F>
  static F divide(F x, F y) {
    return x / y;
  }

  template <class F>
  static F rsqrt(F x) {
    return 1 / sqrt(x);
  }

  template <class F>
  static void cis(F x, F& cosine, F& sine) {
    cosine = cos(x);
    sine = sin(x);
  }
};

}  // namespace pairmat
