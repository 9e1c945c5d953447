// Forward differentiation: a value and its derivative along one direction. Duals nest.
#pragma once

#include "pairmat/kernel/complex.hpp"
#include "pairmat/kernel/number.hpp"

namespace pairmat {

template <class T>
struct Dual;

template <class T>
inline constexpr int rung<Dual<T>> = rung<T> + 1;

template <class T>
struct Dual {
  using Constant = typename T::Constant;
  T value;
  T slope;

  Dual() = default;
  constexpr Dual(const T& at, const T& rate) : value(at), slope(rate) {}
  template <Below<Dual> S>
  constexpr Dual(const S& constant) : value(constant), slope(0) {}
  template <Plain P>
  constexpr explicit operator P() const {
    return static_cast<P>(value);
  }
};

template <class T>
constexpr auto raw_value(const Dual<T>& x) {
  return raw_value(x.value);
}

template <class T>
constexpr Dual<T> operator-(const Dual<T>& x) {
  return {-x.value, -x.slope};
}

// Constants get overloads of their own, since a compiler may not drop a product with zero.
template <class T>
constexpr Dual<T> operator+(const Dual<T>& x, const Dual<T>& y) {
  return {x.value + y.value, x.slope + y.slope};
}
template <class T, Below<Dual<T>> S>
constexpr Dual<T> operator+(const Dual<T>& x, const S& c) {
  return {x.value + c, x.slope};
}
template <class T, Below<Dual<T>> S>
constexpr Dual<T> operator+(const S& c, const Dual<T>& x) {
  return x + c;
}

template <class T>
constexpr Dual<T> operator-(const Dual<T>& x, const Dual<T>& y) {
  return {x.value - y.value, x.slope - y.slope};
}
template <class T, Below<Dual<T>> S>
constexpr Dual<T> operator-(const Dual<T>& x, const S& c) {
  return {x.value - c, x.slope};
}
template <class T, Below<Dual<T>> S>
constexpr Dual<T> operator-(const S& c, const Dual<T>& x) {
  return {c - x.value, -x.slope};
}

template <class T>
constexpr Dual<T> operator*(const Dual<T>& x, const Dual<T>& y) {
  return {x.value * y.value, x.slope * y.value + x.value * y.slope};
}
template <class T, Below<Dual<T>> S>
constexpr Dual<T> operator*(const Dual<T>& x, const S& c) {
  return {x.value * c, x.slope * c};
}
template <class T, Below<Dual<T>> S>
constexpr Dual<T> operator*(const S& c, const Dual<T>& x) {
  return x * c;
}

template <class T>
Dual<T> operator/(const Dual<T>& x, const Dual<T>& y) {
  const T ratio = x.value / y.value;
  return {ratio, (x.slope - ratio * y.slope) / y.value};
}
template <class T, Below<Dual<T>> S>
Dual<T> operator/(const Dual<T>& x, const S& c) {
  return {x.value / c, x.slope / c};
}
template <class T, Below<Dual<T>> S>
Dual<T> operator/(const S& c, const Dual<T>& y) {
  const T ratio = c / y.value;
  return {ratio, -ratio * y.slope / y.value};
}

// The derivative of lgamma: reflection below one half, recurrence up to 15, then Stirling's series,
// whose first dropped term is under 3e-18 there.
template <Working T>
T digamma(const T& argument) {
  const bool reflected = argument < 0.5;
  T x = reflected ? 1 - argument : argument;
  T sum = reflected ? -pi / tan(pi * argument) : T(0);
  for (; x < 15; x += 1) sum -= 1 / x;
  const T u = 1 / (x * x);
  const T tail = 1.0 / 240 - u * (1.0 / 132 - u * (691.0 / 32760));
  return sum + log(x) - 0.5 / x - u * (1.0 / 12 - u * (1.0 / 120 - u * (1.0 / 252 - u * tail)));
}

// In `derivative`, x is the argument, dx its slope and y the function's value.
#define PAIRMAT_RULE(name, derivative)               \
  template <class T>                                 \
  Dual<T> name(const Dual<T>& argument) {            \
    [[maybe_unused]] const auto& [x, dx] = argument; \
    const T y = name(x);                             \
    return {y, derivative};                          \
  }
PAIRMAT_RULE(rsqrt, (-0.5 * dx * y) * (y * y))
// r is taken as flat at r = 0, which keeps the finite derivatives of what multiplies it.
PAIRMAT_RULE(sqrt, rung<T> == 1 && dx == 0 ? T(0) : 0.5 * dx * rsqrt(x))
PAIRMAT_RULE(cbrt, dx / (3 * y * y))
PAIRMAT_RULE(exp, (dx * y))
PAIRMAT_RULE(exp2, (ln2 * dx * y))
PAIRMAT_RULE(expm1, (dx * exp(x)))
PAIRMAT_RULE(log, dx / x)
PAIRMAT_RULE(log2, (log2e * dx) / x)
PAIRMAT_RULE(log10, 0.434294481903251828 * dx / x)
PAIRMAT_RULE(log1p, dx / (1 + x))
PAIRMAT_RULE(sin, (dx * cos(x)))
PAIRMAT_RULE(cos, -dx* sin(x))
PAIRMAT_RULE(tan, (dx * (1 + y * y)))
PAIRMAT_RULE(asin, (dx * rsqrt((1 - x) * (1 + x))))
PAIRMAT_RULE(acos, -dx* rsqrt((1 - x) * (1 + x)))
PAIRMAT_RULE(atan, dx / (1 + x * x))
PAIRMAT_RULE(sinh, (dx * cosh(x)))
PAIRMAT_RULE(cosh, (dx * sinh(x)))
PAIRMAT_RULE(tanh, dx / square(cosh(x)))
PAIRMAT_RULE(asinh, (dx * rsqrt(1 + x * x)))
PAIRMAT_RULE(acosh, (dx * rsqrt((x - 1) * (x + 1))))
PAIRMAT_RULE(atanh, dx / ((1 - x) * (1 + x)))
PAIRMAT_RULE(erf, 1.128379167095512574 * dx * exp(-x * x))
PAIRMAT_RULE(erfc, -1.128379167095512574 * dx * exp(-x * x))
PAIRMAT_RULE(tgamma, (dx * y * digamma(x)))
PAIRMAT_RULE(lgamma, (dx * digamma(x)))
PAIRMAT_RULE(fabs, x < 0 ? -dx : (x > 0 ? dx : T(0)))
#define PAIRMAT_FLAT(name) PAIRMAT_RULE(name, 0)
PAIRMAT_STEP_FUNCTIONS(PAIRMAT_FLAT)
#undef PAIRMAT_FLAT
#undef PAIRMAT_RULE

template <class T>
Complex<Dual<T>> cis(const Dual<T>& x) {
  const Complex<T> z = cis(x.value);
  return {{z.re, -z.im * x.slope}, {z.im, z.re * x.slope}};
}

template <class T>
Dual<T> pow(const Dual<T>& x, const typename T::Constant& y) {
  return {pow(x.value, y), y == 0 ? T(0) : y * pow(x.value, y - 1) * x.slope};
}

template <class T>
Dual<T> pow(const Dual<T>& x, const Dual<T>& y) {
  const T power = pow(x.value, y.value);
  const T along_x = x.slope == 0 ? T(0) : y.value * pow(x.value, y.value - 1) * x.slope;
  const T along_y = y.slope == 0 || power == 0 ? T(0) : power * log(x.value) * y.slope;
  return {power, along_x + along_y};
}

template <class T>
Dual<T> atan2(const Dual<T>& y, const Dual<T>& x) {
  return {atan2(y.value, x.value),
          (x.value * y.slope - y.value * x.slope) / (square(x.value) + square(y.value))};
}

template <class T>
Dual<T> hypot(const Dual<T>& x, const Dual<T>& y) {
  const T length = hypot(x.value, y.value);
  return {length, (x.value * x.slope + y.value * y.slope) / length};
}

template <class T>
Dual<T> fmod(const Dual<T>& x, const Dual<T>& y) {
  const T left = fmod(x.value, y.value);
  return {left, x.slope - rint((x.value - left) / y.value) * y.slope};
}

template <class T>
Dual<T> remainder(const Dual<T>& x, const Dual<T>& y) {
  const T left = remainder(x.value, y.value);
  return {left, x.slope - rint((x.value - left) / y.value) * y.slope};
}

template <class T>
Dual<T> nextafter(const Dual<T>& x, const Dual<T>& y) {
  return {nextafter(x.value, y.value), x.slope};
}

template <class T>
Dual<T> copysign(const Dual<T>& x, const Dual<T>& y) {
  return fabs(x) * copysign(T(1), y.value);
}

}  // namespace pairmat
