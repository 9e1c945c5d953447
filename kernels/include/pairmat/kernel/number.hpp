// The real scalar that kernels compute with.
#pragma once

#include "pairmat/kernel/library_maths.hpp"
#include "pairmat/kernel/traits.hpp"

namespace pairmat {

// A float or double that takes literals in its own precision, so that 0.5 * x stays single, and
// whose functions come from `Maths`, so that one source text serves the tiles and the oracle.
template <class F, class Maths = LibraryMaths>
struct Number {
  using Float = F;
  using Constant = Number;  // The type of what has no derivative.
  F raw;

  Number() = default;
  template <Plain P>
  constexpr Number(P value) : raw(static_cast<F>(value)) {}
  template <Plain P>
  constexpr explicit operator P() const {
    return static_cast<P>(raw);
  }

  friend constexpr Number operator-(Number x) { return -x.raw; }
  friend constexpr Number operator+(Number x, Number y) { return x.raw + y.raw; }
  friend constexpr Number operator-(Number x, Number y) { return x.raw - y.raw; }
  friend constexpr Number operator*(Number x, Number y) { return x.raw * y.raw; }
  friend Number operator/(Number x, Number y) { return Maths::divide(x.raw, y.raw); }
  // Apart, so that the compiler can fold the reciprocal of a literal.
  template <Plain P>
  friend constexpr Number operator/(Number x, P y) {
    return same_type<Maths, LibraryMaths> ? x.raw / F(y) : x.raw * (1 / F(y));
  }
};

template <class F, class Maths>
inline constexpr int rung<Number<F, Maths>> = 1;

template <Plain P>
constexpr P raw_value(P x) {
  return x;
}
template <class F, class Maths>
constexpr F raw_value(Number<F, Maths> x) {
  return x.raw;
}

// Lets a series stop earlier in single precision.
template <class T>
inline constexpr bool is_single = same_type<decltype(raw_value(any_value<T>())), float>;

#define PAIRMAT_UNARY(name)                   \
  template <class F, class Maths>             \
  Number<F, Maths> name(Number<F, Maths> x) { \
    return Maths::name(x.raw);                \
  }
PAIRMAT_UNARY_FUNCTIONS(PAIRMAT_UNARY)
PAIRMAT_UNARY(rsqrt)
#undef PAIRMAT_UNARY

#define PAIRMAT_BINARY(name)                                      \
  template <class F, class Maths>                                 \
  Number<F, Maths> name(Number<F, Maths> x, Number<F, Maths> y) { \
    return Maths::name(x.raw, y.raw);                             \
  }                                                               \
  template <class A, class B>                                     \
    requires(Mixable<A, B> && !same_type<A, B>)                   \
  Higher<A, B> name(A x, B y) {                                   \
    return name(Higher<A, B>(x), Higher<A, B>(y));                \
  }
PAIRMAT_BINARY(atan2)
PAIRMAT_BINARY(hypot)
PAIRMAT_BINARY(fmod)
PAIRMAT_BINARY(remainder)
PAIRMAT_BINARY(nextafter)
PAIRMAT_BINARY(copysign)
#undef PAIRMAT_BINARY

// What follows holds for dual numbers too.

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define PAIRMAT_COMPARISON(op)                                \
  template <class A, class B>                                 \
    requires Mixable<A, B>                                    \
  constexpr bool operator op(const A& x, const B& y) {        \
    using F = decltype(raw_value(any_value<Higher<A, B>>())); \
    return F(raw_value(x)) op F(raw_value(y));                \
  }
PAIRMAT_COMPARISON(<)
PAIRMAT_COMPARISON(>)
PAIRMAT_COMPARISON(<=)
PAIRMAT_COMPARISON(>=)
PAIRMAT_COMPARISON(==)
PAIRMAT_COMPARISON(!=)
#undef PAIRMAT_COMPARISON

#define PAIRMAT_ASSIGNMENT(op)                      \
  template <Working T, Scalar S>                    \
  constexpr T& operator op##=(T & x, const S & y) { \
    return x = x op y;                              \
  }
PAIRMAT_ASSIGNMENT(+)
PAIRMAT_ASSIGNMENT(-)
PAIRMAT_ASSIGNMENT(*)
PAIRMAT_ASSIGNMENT(/)
#undef PAIRMAT_ASSIGNMENT
// NOLINTEND(bugprone-macro-parentheses)

template <Working T>
constexpr T operator+(const T& x) {
  return x;
}

template <class T>
constexpr T square(const T& x) {
  return x * x;
}

template <Working T>
T abs(const T& x) {
  return fabs(x);
}

template <Working T>
bool isfinite(const T& x) {
  return raw_value(x) - raw_value(x) == 0;
}

template <class A, class B>
  requires Mixable<A, B>
Higher<A, B> fmin(const A& x, const B& y) {
  return x < y || y != y ? Higher<A, B>(x) : Higher<A, B>(y);  // NOLINT(misc-redundant-expression)
}

template <class A, class B>
  requires Mixable<A, B>
Higher<A, B> fmax(const A& x, const B& y) {
  return x > y || y != y ? Higher<A, B>(x) : Higher<A, B>(y);  // NOLINT(misc-redundant-expression)
}

template <class A, class B>
  requires Mixable<A, B>
Higher<A, B> min(const A& x, const B& y) {
  return fmin(x, y);
}

template <class A, class B>
  requires Mixable<A, B>
Higher<A, B> max(const A& x, const B& y) {
  return fmax(x, y);
}

template <class A, class B>
  requires Mixable<A, B>
Higher<A, B> fdim(const A& x, const B& y) {
  return x <= y ? Higher<A, B>(0) : Higher<A, B>(x - y);
}

template <Scalar A, Scalar B, Scalar C>
  requires(Working<A> || Working<B> || Working<C>)
auto fma(const A& x, const B& y, const C& z) {
  return x * y + z;
}

template <class F, class Maths>
Number<F, Maths> pow(Number<F, Maths> x, Number<F, Maths> y) {
  return Maths::pow(x.raw, y.raw);
}

// By repeated squaring, which a literal exponent turns into a few products.
template <class T>
T whole_power(T x, Index exponent) {
  T result = 1;
  for (Index left = exponent < 0 ? -exponent : exponent; left != 0; left /= 2) {
    if (left % 2 == 1) result = result * x;
    x = x * x;
  }
  return exponent < 0 ? T(1) / result : result;
}

template <Working T, Plain P>
T pow(const T& x, P y) {
  if constexpr (Whole<P>) {
    return whole_power(x, static_cast<Index>(y));
  } else {
    return pow(x, typename T::Constant(y));
  }
}

template <class S, Working T>
  requires Below<S, T>
T pow(const S& x, const T& y) {
  return pow(T(x), y);
}

}  // namespace pairmat
