// Arithmetic on asymptotic series as r falls to zero, in real powers of r and of -log(r).
#pragma once

#include <complex>
#include <limits>
#include <optional>
#include <vector>

namespace pairmat::expression {

// Long, for the range: a coefficient may hold a parameter to the thirtieth power.
using Coefficient = std::complex<long double>;

// r^power · (-log r)^logs
struct Scale {
  double power = 0;
  double logs = 0;

  // Whether this is far larger than `other` as r falls.
  bool dominates(const Scale& other) const;
  Scale operator*(const Scale& other) const { return {power + other.power, logs + other.logs}; }
  Scale to_the(double exponent) const { return {power * exponent, logs * exponent}; }
};

inline constexpr Scale kExact{std::numeric_limits<double>::infinity()};

struct Term {
  Coefficient coefficient;
  Scale scale;
};

// The sum of `terms`, which come largest first, plus O(`error`).
struct Series {
  Series(Coefficient constant);
  Series(long double constant) : Series(Coefficient(constant)) {}
  // Sorts and merges the terms, drops those that cancel to rounding, and keeps at most `room`.
  Series(const std::vector<Term>& unsorted, Scale unknown_from, int room);

  static Series distance(int room) { return {{{1, {1}}}, kExact, room}; }
  static Series at_most(Scale size) { return {{}, size, 1}; }
  static Series unknown() { return at_most({-kExact.power}); }

  bool is_unknown() const { return error.power == -kExact.power; }
  bool is_zero() const { return terms.empty() && error.power == kExact.power; }
  Scale size() const { return terms.empty() ? error : terms.front().scale; }
  // The limit, if it is known to be finite.
  std::optional<Coefficient> limit() const;
  // -1, 0 or 1 for small r, if known. For a real series.
  std::optional<int> sign() const;
  Series real() const;
  Series imag() const;

  std::vector<Term> terms;
  Scale error = kExact;
  int capacity = 1;
};

// Differences below this fraction of what was subtracted are rounding: the inputs are doubles.
inline constexpr long double kRounding = 4e-15L;

Series operator+(const Series& x, const Series& y);
Series operator-(const Series& x, const Series& y);
Series operator*(const Series& x, const Series& y);
Series operator/(const Series& x, const Series& y);
Series power(const Series& x, Coefficient exponent);
Series exp(const Series& x);
Series log(const Series& x);

// f(x) for an x with the finite limit `centre`, given f's Taylor coefficients there. Give
// x.capacity + 1 of them.
Series taylor(const Series& x, Coefficient centre, const std::vector<Coefficient>& coefficients);

// Taylor coefficients of a function whose derivatives repeat.
std::vector<Coefficient> cyclic_coefficients(const std::vector<Coefficient>& derivatives, int room);

}  // namespace pairmat::expression
