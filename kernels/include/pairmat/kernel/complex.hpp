// Complex numbers over any real scalar, dual numbers included.
#pragma once

#include "pairmat/kernel/number.hpp"

namespace pairmat {

template <class T>
struct Complex {
  T re;
  T im;

  Complex() = default;
  constexpr Complex(const T& real, const T& imaginary) : re(real), im(imaginary) {}
  template <Scalar S>
  constexpr Complex(const S& real) : re(real), im(0) {}
  template <class S>
    requires(rung<S> <= rung<T>)
  constexpr Complex(const Complex<S>& z) : re(z.re), im(z.im) {}
};

template <class T>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<Complex<T>> = true;

template <class T>
concept RealOrComplex = Scalar<T> || is_complex<T>;

template <class T>
constexpr Complex<T> operator-(const Complex<T>& z) {
  return {-z.re, -z.im};
}

template <class A, class B>
constexpr Complex<Higher<A, B>> operator+(const Complex<A>& z, const Complex<B>& w) {
  return {z.re + w.re, z.im + w.im};
}
template <class A, Scalar B>
constexpr Complex<Higher<A, B>> operator+(const Complex<A>& z, const B& x) {
  return {z.re + x, z.im};
}
template <Scalar A, class B>
constexpr Complex<Higher<B, A>> operator+(const A& x, const Complex<B>& z) {
  return z + x;
}

template <class A, class B>
constexpr Complex<Higher<A, B>> operator-(const Complex<A>& z, const Complex<B>& w) {
  return {z.re - w.re, z.im - w.im};
}
template <class A, Scalar B>
constexpr Complex<Higher<A, B>> operator-(const Complex<A>& z, const B& x) {
  return {z.re - x, z.im};
}
template <Scalar A, class B>
constexpr Complex<Higher<B, A>> operator-(const A& x, const Complex<B>& z) {
  return {x - z.re, -z.im};
}

template <class A, class B>
constexpr Complex<Higher<A, B>> operator*(const Complex<A>& z, const Complex<B>& w) {
  return {z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re};
}
template <class A, Scalar B>
constexpr Complex<Higher<A, B>> operator*(const Complex<A>& z, const B& x) {
  return {z.re * x, z.im * x};
}
template <Scalar A, class B>
constexpr Complex<Higher<B, A>> operator*(const A& x, const Complex<B>& z) {
  return z * x;
}

template <class A, Scalar B>
Complex<Higher<A, B>> operator/(const Complex<A>& z, const B& x) {
  return {z.re / x, z.im / x};
}
// Scaled first, so that |w|² cannot overflow.
template <RealOrComplex A, class B>
auto operator/(const A& z, const Complex<B>& w) {
  const B scale = 1 / (fabs(w.re) + fabs(w.im));
  const Complex<B> unit{w.re * scale, -w.im * scale};
  return z * (unit * (scale / (square(unit.re) + square(unit.im))));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define PAIRMAT_ASSIGNMENT(op)                                       \
  template <class T, RealOrComplex S>                                \
  constexpr Complex<T>& operator op##=(Complex<T>& z, const S & w) { \
    return z = z op w;                                               \
  }
PAIRMAT_ASSIGNMENT(+)
PAIRMAT_ASSIGNMENT(-)
PAIRMAT_ASSIGNMENT(*)
PAIRMAT_ASSIGNMENT(/)
#undef PAIRMAT_ASSIGNMENT
// NOLINTEND(bugprone-macro-parentheses)

// sum += a * x, term by term so that each becomes one multiply-add.
template <class S, class A, class X>
constexpr void add_product(S& sum, const A& a, const X& x) {
  if constexpr (is_complex<A> && is_complex<X>) {
    sum.re = sum.re + a.re * x.re - a.im * x.im;
    sum.im = sum.im + a.re * x.im + a.im * x.re;
  } else {
    sum = sum + a * x;
  }
}

template <RealOrComplex T>
constexpr auto real(const T& z) {
  if constexpr (is_complex<T>) {
    return z.re;
  } else {
    return z;
  }
}

template <RealOrComplex T>
constexpr auto imag(const T& z) {
  if constexpr (is_complex<T>) {
    return z.im;
  } else {
    return T(0);
  }
}

template <RealOrComplex T>
constexpr T conj(const T& z) {
  if constexpr (is_complex<T>) {
    return {z.re, -z.im};
  } else {
    return z;
  }
}

template <class T>
constexpr Complex<T> times_i(const Complex<T>& z) {
  return {-z.im, z.re};
}

template <class T>
T abs(const Complex<T>& z) {
  return hypot(z.re, z.im);
}

template <class T>
T arg(const Complex<T>& z) {
  return atan2(z.im, z.re);
}

// cos(x) + i sin(x), for about the price of one of them.
inline Complex<double> cis(double x) { return {::cos(x), ::sin(x)}; }
template <class F, class Maths>
Complex<Number<F, Maths>> cis(Number<F, Maths> x) {
  F cosine;
  F sine;
  Maths::cis(x.raw, cosine, sine);
  return {cosine, sine};
}

template <class T>
Complex<T> exp(const Complex<T>& z) {
  return exp(z.re) * cis(z.im);
}

template <class T>
Complex<T> log(const Complex<T>& z) {
  return {log(abs(z)), arg(z)};
}

// The principal root, from whichever of |z| + Re z and |z| - Re z does not cancel.
template <class T>
Complex<T> sqrt(const Complex<T>& z) {
  const T larger = sqrt((abs(z) + fabs(z.re)) / 2);
  if (larger == 0) return 0;
  const T smaller = z.im / (2 * larger);
  if (z.re >= 0) return {larger, smaller};
  return z.im < 0 ? Complex<T>{-smaller, -larger} : Complex<T>{smaller, larger};
}

template <RealOrComplex A, RealOrComplex B>
  requires(is_complex<A> || is_complex<B>)
auto pow(const A& z, const B& w) {
  if constexpr (Whole<B>) {
    return whole_power(z, static_cast<Index>(w));
  } else {
    using Result = decltype(z * w);
    const bool vanishes = real(z) == 0 && imag(z) == 0 && real(w) > 0;
    return vanishes ? Result(0) : exp(w * log(Result(z)));
  }
}

template <class T>
Complex<T> sin(const Complex<T>& z) {
  return {sin(z.re) * cosh(z.im), cos(z.re) * sinh(z.im)};
}

template <class T>
Complex<T> cos(const Complex<T>& z) {
  return {cos(z.re) * cosh(z.im), -sin(z.re) * sinh(z.im)};
}

template <class T>
Complex<T> sinh(const Complex<T>& z) {
  return -times_i(sin(times_i(z)));
}

template <class T>
Complex<T> cosh(const Complex<T>& z) {
  return cos(times_i(z));
}

}  // namespace pairmat
