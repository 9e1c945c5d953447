// Gradients and normal derivatives of a scalar function of a pair, by forward differentiation.
#pragma once

#include "pairmat/kernel.hpp"
#include "tiles/arguments.hpp"

namespace pairmat {

template <class Entry>
auto value_part(const Entry& entry) {
  if constexpr (is_complex<Entry>) {
    return Complex{entry.re.value, entry.im.value};
  } else {
    return entry.value;
  }
}

template <class Entry>
auto slope_part(const Entry& entry) {
  if constexpr (is_complex<Entry>) {
    return Complex{entry.re.slope, entry.im.slope};
  } else {
    return entry.slope;
  }
}

// function(pair) in the pair's own scalar, also where the function returns a constant.
template <class Function, class T, int D>
auto call_lifted(const Function& function, const Pair<T, D>& pair) {
  const auto entry = function(pair);
  return Choose<is_complex<decltype(function(pair))>, Complex<T>, T>(entry);
}

// The column (value, slope * direction), or the same without the value, never multiplied out.
template <class S, class Real, int D, bool WithValue>
struct RadialGradient {
  using Scalar = S;
  static constexpr int rows = D + WithValue;
  static constexpr int columns = 1;
  S value;
  S slope;
  Vector<Real, D> direction;

  template <class X>
  void apply(const Vector<X, 1>& x, Vector<X, rows>& y) const {
    if constexpr (WithValue) add_product(y[0], value, x[0]);
    const X along = slope * x[0];
    PAIRMAT_UNROLL
    for (int k = 0; k < D; ++k) add_product(y[k + WithValue], direction[k], along);
  }

  template <class X>
  void apply_transposed(const Vector<X, rows>& x, Vector<X, 1>& y) const {
    if constexpr (WithValue) add_product(y[0], value, x[0]);
    add_product(y[0], slope,
                dot(direction, make_vector<D>([&](int k) { return x[k + WithValue]; })));
  }
};

template <Derivative AtTarget, Derivative AtSource, class Real, int D, class Metric>
struct Differentiator {
  using Direction = Vector<Real, D>;
  static constexpr bool with_value = AtTarget == Derivative::value_and_gradient;
  static constexpr bool gradient = with_value || AtTarget == Derivative::gradient;

  const Metric& metric;
  Direction target_normal;
  Direction source_normal;

  // For a function of r2 alone, one pass gives f' and f'', and the chain rule does the rest.
  template <class Function>
  auto radial(const Function& function, const Pair<Real, D>& pair) const {
    // r2 changes with p[k] at the rate seed * lean(d)[k].
    const Real seed = 2 * metric.common_weight();
    const auto lean = [&](const Direction& v) {
      return make_vector<D>([&](int k) { return metric.weigh_axis(k, v[k]); });
    };
    const Direction e = lean(pair.d);
    if constexpr (AtTarget == Derivative::none || AtSource == Derivative::none) {
      Pair<Dual<Real>, D> seeded{};
      seeded.r2 = {pair.r2, seed};
      const auto f = call_lifted(function, seeded);
      if constexpr (gradient) {
        return RadialGradient<decltype(value_part(f)), Real, D, with_value>{value_part(f),
                                                                            slope_part(f), e};
      } else {
        return slope_part(f) *
               (AtSource == Derivative::none ? dot(e, target_normal) : -dot(e, source_normal));
      }
    } else {
      Pair<Dual<Dual<Real>>, D> seeded{};
      seeded.r2 = {{pair.r2, seed}, seed};
      const auto slopes = slope_part(call_lifted(function, seeded));
      const auto first = -value_part(slopes);
      const Real across = dot(e, source_normal);
      const auto second = -slope_part(slopes) * across;
      const Direction m = lean(source_normal);
      if constexpr (gradient) {
        return column(first * across, [&](int k) { return second * e[k] + first * m[k]; });
      } else {
        return second * dot(e, target_normal) + first * dot(m, target_normal);
      }
    }
  }

  template <class Function>
  auto general(const Function& function, const Pair<Real, D>& pair) const {
    const auto inner = [&](const auto& at) {
      if constexpr (AtSource == Derivative::none) {
        return call_lifted(function, at);
      } else {
        return slope_part(call_lifted(function, moved(at, Direction{}, source_normal)));
      }
    };
    if constexpr (gradient) {
      return column(inner(pair), [&](int k) {
        const Direction axis = make_vector<D>([&](int m) { return Real(m == k); });
        return slope_part(inner(moved(pair, axis, Direction{})));
      });
    } else if constexpr (AtTarget == Derivative::normal) {
      return slope_part(inner(moved(pair, target_normal, Direction{})));
    } else {
      return inner(pair);
    }
  }

 private:
  // The pair as its points move at these velocities.
  template <class T>
  Pair<Dual<T>, D> moved(const Pair<T, D>& pair, const Direction& dp, const Direction& dq) const {
    Pair<Dual<T>, D> result;
    T rate = 0;
    PAIRMAT_UNROLL
    for (int k = 0; k < D; ++k) {
      result.p[k] = {pair.p[k], dp[k]};
      result.q[k] = {pair.q[k], dq[k]};
      result.d[k] = {pair.d[k], dp[k] - dq[k]};
      rate += pair.d[k] * metric.weigh_axis(k, dp[k] - dq[k]);
    }
    result.r2 = {pair.r2, 2 * metric.common_weight() * rate};
    return result;
  }

  template <class S, class Slope>
  static auto column(const S& value, const Slope& slope) {
    Matrix<S, D + with_value, 1> block;
    if constexpr (with_value) block(0, 0) = value;
    PAIRMAT_UNROLL
    for (int k = 0; k < D; ++k) block(k + with_value, 0) = slope(k);
    return block;
  }
};

}  // namespace pairmat
