// The Tang–Toennies potential between two rare-gas atoms, in atomic units. The defaults are
// argon's.
//
//   V(r) = A·exp(−br) − Σ f_n(br)·C_n/rⁿ for n = 6, 8, 10
//   f_n(x) = 1 − exp(−x)·(1 + x + ... + xⁿ/n!)
//
//   pairmat apply atoms.h5 -o energy.h5 --kernel tang_toennies.hpp --x 1
#include "pairmat/kernel.hpp"

constexpr double factorial(int n) {
  double product = 1;
  for (int k = 2; k <= n; ++k) product *= k;
  return product;
}

// The sum of x^(k − First)/k! for k from First to Last. The compiler works out the factorials.
template <int First, int Last, class T>
T taylor_terms(const T& x) {
  constexpr double coefficient = 1 / factorial(First);
  if constexpr (First == Last) {
    return coefficient;
  } else {
    return coefficient + x * taylor_terms<First + 1, Last>(x);
  }
}

// f_n(x)/xⁿ for n = 6, 8 and 10, given decay = exp(−x).
template <class T>
Vector<T, 3> damped_powers(const T& x, const T& decay) {
  const T x2 = square(x);
  // Close in, f_n is a small difference, so sum the terms that it leaves out instead.
  constexpr int last = is_single<T> ? 28 : 42;
  const T tail10 = taylor_terms<11, last>(x);
  const T tail8 = taylor_terms<9, 10>(x) + x2 * tail10;
  const T tail6 = taylor_terms<7, 8>(x) + x2 * tail8;

  const T u = 1 / x2;
  const T far6 = (1 - decay * taylor_terms<0, 6>(x)) * u * square(u);
  const T far8 = (far6 - decay * x * taylor_terms<7, 8>(x)) * u;
  const T far10 = (far8 - decay * x * taylor_terms<9, 10>(x)) * u;

  // Both forms are computed and one is chosen, since a branch would stop vectorisation.
  const bool close = x < 7;
  const T scale = decay * x;
  return {close ? scale * tail6 : far6, close ? scale * tail8 : far8,
          close ? scale * tail10 : far10};
}

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  static constexpr Parameter parameters[] = {{"A", Takes::real, 748.3},
                                             {"b", Takes::positive, 2.031},
                                             {"C6", Takes::real, 64.30},
                                             {"C8", Takes::real, 1623},
                                             {"C10", Takes::real, 49060}};
  double r2_factor;  // The kernel sees (br)².
  Real repulsion;
  Vector<Real, 3> dispersion;

  // What depends on the parameters alone is computed here, once.
  Kernel(double a, double b, double c6, double c8, double c10)
      : r2_factor(b * b),
        repulsion(a),
        dispersion{c6 * pow(b, 6), c8 * pow(b, 8), c10 * pow(b, 10)} {}

  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const {
    const T x = sqrt(pair.r2);
    const T decay = exp(-x);
    return repulsion * decay - dot(dispersion, damped_powers(x, decay));
  }

  // An atom does not act on itself, but two atoms in one place do.
  template <class T, int D>
  T at_zero(const Pair<T, D>& /*pair*/, bool same_index) const {
    return same_index ? Real(0) : repulsion;
  }
};
