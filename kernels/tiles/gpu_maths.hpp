// Maths for the GPU tile loops, without the library's branches. Subnormal arguments and results
// count as zero. docs/performance.md states the error bounds.
#pragma once

#include "pairmat/kernel/library_maths.hpp"

namespace pairmat {

// Each table entry is repeated across the banks, so that lanes never conflict. The compiler drops a
// table that the kernel does not read, together with the code that fills it.
inline constexpr int kTableSize = 128;
__shared__ double powers_of_two[kTableSize][16];
__shared__ double2 points_on_circle[kTableSize][8];

struct GpuMaths : LibraryMaths {
  using LibraryMaths::log;
  using LibraryMaths::log2;
  using LibraryMaths::pow;

  // The whole block calls this first.
  static void fill_tables() {
    for (int j = threadIdx.x; j < kTableSize; j += blockDim.x) {
      const double power = ::exp2(j * (1.0 / kTableSize));
      // Less j's bits, so that one addition of the whole step count sets the exponent.
      const double stored = with_high(power, __double2hiint(power) - (j << kStepShift));
      double2 point;
      ::sincospi(j * (2.0 / kTableSize), &point.y, &point.x);
      for (int copy = 0; copy < 16; ++copy) powers_of_two[j][(j + copy) % 16] = stored;
      for (int copy = 0; copy < 8; ++copy) points_on_circle[j][(j + copy) % 8] = point;
    }
    __syncthreads();
  }

#define PAIRMAT_INSTRUCTION(name, instruction)                     \
  static float name(float x) {                                     \
    float y;                                                       \
    asm(instruction ".approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x)); \
    return y;                                                      \
  }
  PAIRMAT_INSTRUCTION(rsqrt, "rsqrt")
  PAIRMAT_INSTRUCTION(sqrt, "sqrt")
  PAIRMAT_INSTRUCTION(exp2, "ex2")
  PAIRMAT_INSTRUCTION(log2, "lg2")
  PAIRMAT_INSTRUCTION(cos, "cos")
  PAIRMAT_INSTRUCTION(coarse_sin, "sin")
  PAIRMAT_INSTRUCTION(reciprocal, "rcp")
#undef PAIRMAT_INSTRUCTION

  static float exp(float x) { return exp2(x * float(log2e)); }
  static float log(float x) { return log2(x) * float(ln2); }

  // The tests on y leave the loop where it is a parameter.
  static float pow(float x, float y) {
    const float magnitude = exp2(y * log2(fabsf(x)));
    const float sign = y != rintf(y) ? not_a_number() : y / 2 != rintf(y / 2) ? -1 : 1;
    return y == 0 ? 1 : x < 0 ? sign * magnitude : magnitude;
  }

  // The instruction's error is absolute, so small angles take the series, or sin(r)/r would suffer.
  static float sin(float x) {
    const float x2 = x * x;
    const float series = x * fmaf(x2, fmaf(x2, 1.0F / 120, -1.0F / 6), 1);
    return x2 < 0.0625F ? series : coarse_sin(x);
  }

  static void cis(float x, float& cosine, float& sine) {
    cosine = cos(x);
    sine = coarse_sin(x);
  }

  template <class F>
  static F divide(F x, F y) {
    return x * reciprocal(y);
  }

  // The next three take a 20-bit guess from the hardware through one cubic step.
  static double reciprocal(double x) {
    double y;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
    const double error = tamed(fma(-x, y, 1.0));
    return fma(y, fma(error, error, error), y);
  }

  static double rsqrt(double x) {
    const double y = rsqrt_guess(x);
    const double error = tamed(fma(-x, y * y, 1.0));
    return y * fma(error, fma(error, 0.375, 0.5), 1.0);
  }

  static double sqrt(double x) {
    const double y = rsqrt_guess(x);
    const double root = x * y;
    const double error = fma(-root, y, 1.0);
    const double refined = root * fma(error, fma(error, 0.375, 0.5), 1.0);
    // Zero and infinity are their own roots, and the only arguments with an infinite or zero guess.
    const bool extreme = ((__double2hiint(y) + 0x100000U) & 0x7fefffffU) == 0;
    return extreme ? x : refined;
  }

  static double exp2(double x) {
    const double bounded = within(x, -1023.0, 1024.0);
    const double shifted = bounded + kStepRounder;
    return table_power(shifted) * near_exp(bounded - (shifted - kStepRounder), ln2);
  }

  static double exp(double x) {
    const double bounded = within(x, -1023 * ln2, 1024 * ln2);
    const double shifted = fma(bounded, log2e, kStepRounder);
    return table_power(shifted) * near_exp(fma(shifted - kStepRounder, -ln2, bounded), 1);
  }

  static void cis(double x, double& cosine, double& sine) {
    constexpr double step = 2 * pi / kTableSize;
    constexpr double step_tail = 2 * 1.2246467991473532e-16 / kTableSize;  // What `pi` leaves out.
    const double position = x * (1 / step);
    const double steps = ::rint(position);
    const double rest = fma(steps, -step_tail, fma(steps, -step, x));
    // Only an angle beyond 1e14 leaves more than two steps, and that is under two of its ulps.
    const bool spurious = fabsf(high_as_float(rest)) > high_as_float(2 * step);
    const double z = with_high(rest, spurious ? 0 : __double2hiint(rest));
    const double z2 = z * z;
    const double s = z * fma(z2, fma(z2, fma(z2, -1.0 / 5040, 1.0 / 120), -1.0 / 6), 1.0);
    const double c = fma(z2, fma(z2, fma(z2, -1.0 / 720, 1.0 / 24), -0.5), 1.0);
    const double2 point =
        lanes_copy(points_on_circle, static_cast<unsigned>(__double2ll_rn(position)));
    cosine = point.x * c - point.y * s;
    sine = point.y * c + point.x * s;
  }

  static double sin(double x) {
    double cosine;
    double sine;
    cis(x, cosine, sine);
    return sine;
  }

  static double cos(double x) {
    double cosine;
    double sine;
    cis(x, cosine, sine);
    return cosine;
  }

 private:
  static constexpr int kStepShift = 13;  // From table steps to the exponent field: 20 - 7 bits.
  // Adding this rounds to table steps, and leaves their count in the low word.
  static constexpr double kStepRounder = 0x1.8p52 / kTableSize;

  static float high_as_float(double x) { return __int_as_float(__double2hiint(x)); }
  static double with_high(double x, int high) { return __hiloint2double(high, __double2loint(x)); }

  static double rsqrt_guess(double x) {
    double y;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
    return y;
  }

  // A zero or infinite guess is exact, but makes the error NaN. Read as a float, the high word of a
  // true error is below 0.5, so one float minimum mends that without using the double units.
  static double tamed(double error) {
    return with_high(error, __float_as_int(fminf(high_as_float(error), 0.5F)));
  }

  // Clamps on the high word. The offset wraps NaNs of either sign out of reach of both bounds.
  static double within(double x, double low, double high) {
    constexpr unsigned offset = 0xfffff;
    const unsigned raised = ::min(__double2hiint(x) + offset, __double2hiint(low) + offset);
    return with_high(x, ::min(int(raised), int(__double2hiint(high) + offset)) - offset);
  }

  // table[steps % kTableSize][lane % Copies]. Left to itself, the compiler spends a third
  // instruction.
  template <class T, int Copies>
  static T lanes_copy(const T (&table)[kTableSize][Copies], unsigned steps) {
    unsigned offset;
    asm("mad.lo.u32 %0, %1, %2, %3;"
        : "=r"(offset)
        : "r"(steps % kTableSize), "n"(Copies * sizeof(T)),
          "r"(unsigned(threadIdx.x % Copies * sizeof(T))));
    return *reinterpret_cast<const T*>(reinterpret_cast<const char*>(table) + offset);
  }

  // Zero and infinity at the two bounds of `within`.
  static double table_power(double shifted) {
    const unsigned steps = __double2loint(shifted);
    const double stored = lanes_copy(powers_of_two, steps);
    return with_high(stored, __double2hiint(stored) + (steps << kStepShift));
  }

  // exp(scale * x) within half a table step h. Taylor's fifth power is folded into the first and
  // third by the Chebyshev polynomial, which leaves an error of h⁵/1920 = 8e-17.
  static double near_exp(double x, double scale) {
    constexpr double h2 = (ln2 / 2 / kTableSize) * (ln2 / 2 / kTableSize);
    const double s2 = scale * scale;
    const double c1 = (1 - h2 * h2 / 384) * scale;
    const double c3 = (1.0 / 6 + h2 / 96) * s2 * scale;
    return fma(x, fma(x, fma(x, fma(x, s2 * s2 / 24, c3), s2 / 2), c1), 1.0);
  }
};

}  // namespace pairmat
