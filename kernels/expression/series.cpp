#include "kernels/expression/series.hpp"

#include <algorithm>
#include <cmath>
#include <list>

namespace pairmat::expression {
namespace {

// Exponents closer than this are the same one, reached by different roundings.
constexpr double kSameExponent = 1e-12;
// Stands in for the power of exp(-1/r), which is smaller than every power.
constexpr double kBeyondEveryPower = 1e6;

Scale larger(const Scale& x, const Scale& y) { return x.dominates(y) ? x : y; }

bool is_finite(Coefficient z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

// x over its leading term.
Series normalised(const Series& x) {
  const Term& lead = x.terms.front();
  return x * Series({{1.0L / lead.coefficient, lead.scale.to_the(-1)}}, kExact, 1);
}

// Keeps a real power of a real number real.
Coefficient number_power(Coefficient base, Coefficient exponent) {
  const long double y = exponent.real();
  if (base.imag() == 0 && exponent.imag() == 0 && (base.real() > 0 || y == std::floor(y))) {
    return std::pow(base.real(), y);
  }
  return std::pow(base, exponent);
}

Series exp_of_unbounded(const Series& x) {
  const Series growth = x.real();
  if (growth.limit()) return Series::at_most({});
  if (growth.terms.empty()) return Series::unknown();
  const Term lead = growth.terms.front();
  const Scale logarithm{0, 1};
  if (logarithm.dominates(lead.scale)) return Series::unknown();
  if (!lead.scale.dominates(logarithm)) {
    const Series rest = x - Series({lead}, kExact, 1);
    if (!rest.limit()) return Series::unknown();
    const Scale power_of_r{-static_cast<double>(lead.coefficient.real())};
    return Series({{1, power_of_r}}, kExact, 1) * exp(rest);
  }
  if (lead.coefficient.real() < 0) return Series::at_most({kBeyondEveryPower});
  // Only its size is known, which is enough for its reciprocal.
  const Term huge{std::numeric_limits<long double>::quiet_NaN(), {-kBeyondEveryPower}};
  return {{huge}, {1 - kBeyondEveryPower}, 1};
}

}  // namespace

bool Scale::dominates(const Scale& other) const {
  if (power < other.power - kSameExponent) return true;
  return power <= other.power + kSameExponent && logs > other.logs + kSameExponent;
}

Series::Series(Coefficient constant) {
  if (!is_finite(constant)) {
    error.power = -kExact.power;
  } else if (constant != 0.0L) {
    terms.push_back({constant, {}});
  }
}

Series::Series(const std::vector<Term>& unsorted, Scale unknown_from, int room)
    : error(unknown_from), capacity(room) {
  // A list's merge sort is safe with a comparison that has a tolerance.
  std::list<Term> all(unsorted.begin(), unsorted.end());
  all.sort([](const Term& x, const Term& y) { return x.scale.dominates(y.scale); });
  for (auto next = all.begin(); next != all.end() && next->scale.dominates(error);) {
    Term sum = *next;
    long double largest = std::norm(sum.coefficient);
    for (++next; next != all.end() && !sum.scale.dominates(next->scale); ++next) {
      sum.coefficient += next->coefficient;
      largest = std::max(largest, std::norm(next->coefficient));
    }
    if (std::norm(sum.coefficient) <= kRounding * kRounding * largest) continue;
    if (std::ssize(terms) == capacity) {
      error = sum.scale;
    } else {
      terms.push_back(sum);
    }
  }
}

std::optional<Coefficient> Series::limit() const {
  const Scale one;
  if (one.dominates(size())) return 0;
  if (terms.empty() || size().dominates(one) || !is_finite(terms[0].coefficient)) return {};
  return terms[0].coefficient;
}

std::optional<int> Series::sign() const {
  if (is_zero()) return 0;
  if (terms.empty() || !is_finite(terms[0].coefficient)) return {};
  return terms[0].coefficient.real() < 0 ? -1 : 1;
}

Series Series::real() const {
  std::vector<Term> parts = terms;
  for (Term& term : parts) term.coefficient = term.coefficient.real();
  return {parts, error, capacity};
}

Series Series::imag() const { return (*this * Coefficient(0, -1)).real(); }

Series operator+(const Series& x, const Series& y) {
  std::vector<Term> all = x.terms;
  all.insert(all.end(), y.terms.begin(), y.terms.end());
  return {all, larger(x.error, y.error), std::max(x.capacity, y.capacity)};
}

Series operator-(const Series& x, const Series& y) { return x + y * -1; }

Series operator*(const Series& x, const Series& y) {
  if (x.is_unknown() || y.is_unknown()) return Series::unknown();
  const Scale error = larger(x.size() * y.error, x.error * y.size());
  std::vector<Term> all;
  for (const Term& a : x.terms) {
    for (const Term& b : y.terms) {
      const Scale scale = a.scale * b.scale;
      if (scale.dominates(error)) all.push_back({a.coefficient * b.coefficient, scale});
    }
  }
  return {all, error, std::max(x.capacity, y.capacity)};
}

Series operator/(const Series& x, const Series& y) { return x * power(y, -1); }

Series taylor(const Series& x, Coefficient centre, const std::vector<Coefficient>& coefficients) {
  const Series step = x - centre;
  // The coefficients may stop at a zero, so the error starts at the first that is not given.
  Series sum = Series::at_most({});
  for (auto c = coefficients.rbegin(); c != coefficients.rend(); ++c) {
    // A root of f that the centre misses only by its own rounding, as in sin(pi + r).
    const bool is_root = c + 1 == coefficients.rend() &&
                         std::abs(*c) <= kRounding * std::abs(centre * coefficients[1]);
    sum = sum * step + (is_root ? Coefficient(0) : *c);
  }
  return sum;
}

std::vector<Coefficient> cyclic_coefficients(const std::vector<Coefficient>& derivatives,
                                             int room) {
  std::vector<Coefficient> coefficients;
  long double factorial = 1;
  for (int k = 0; k <= room; factorial *= ++k) {
    coefficients.push_back(derivatives[k % derivatives.size()] / factorial);
  }
  return coefficients;
}

Series power(const Series& x, Coefficient exponent) {
  if (exponent == 0.0L) return 1;
  const auto real_exponent = static_cast<double>(exponent.real());
  if (x.terms.empty()) {
    return real_exponent > 0 ? Series::at_most(x.error.to_the(real_exponent)) : Series::unknown();
  }
  const Term lead = x.terms.front();
  const Scale scale = lead.scale.to_the(real_exponent);
  const bool spins = exponent.imag() != 0 && (lead.scale.power != 0 || lead.scale.logs != 0);
  if (spins || !is_finite(lead.coefficient)) return Series::at_most(scale);
  std::vector<Coefficient> binomials = {1};
  for (int k = 0; k < x.capacity; ++k) {
    binomials.push_back(binomials.back() * (exponent - Coefficient(k)) / Coefficient(k + 1));
  }
  return Series({{number_power(lead.coefficient, exponent), scale}}, kExact, 1) *
         taylor(normalised(x), 1, binomials);
}

Series exp(const Series& x) {  // NOLINT(misc-no-recursion): once, on a bounded rest.
  const auto centre = x.limit();
  if (!centre) return exp_of_unbounded(x);
  return taylor(x, *centre, cyclic_coefficients({std::exp(*centre)}, x.capacity));
}

Series log(const Series& x) {
  if (x.terms.empty() || x.size().logs != 0 || !is_finite(x.terms[0].coefficient)) {
    return Series::unknown();
  }
  std::vector<Coefficient> coefficients = {0};
  for (int k = 1; k <= x.capacity; ++k) coefficients.emplace_back((k % 2 == 1 ? 1.0L : -1.0L) / k);
  const Term lead = x.terms.front();
  const bool is_one = std::abs(lead.coefficient - 1.0L) <= kRounding;
  const Series of_lead({{-lead.scale.power, {0, 1}}, {is_one ? 0 : std::log(lead.coefficient), {}}},
                       kExact, x.capacity);
  return of_lead + taylor(normalised(x), 1, coefficients);
}

}  // namespace pairmat::expression
