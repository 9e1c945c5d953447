// ((3 − 4ν)·I/r + ddᵀ/r³)/(16π·shear_modulus·(1 − ν)), with ν = poisson_ratio
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::difference;
  static constexpr int dimension = 3;
  static constexpr bool symmetric = true;
  static constexpr Parameter parameters[] = {{"poisson_ratio"},
                                             {"shear_modulus", Takes::positive, 1}};
  double factor;
  Real weight;

  Kernel(double poisson_ratio, double shear_modulus)
      : factor(1 / (16 * pi * shear_modulus * (1 - poisson_ratio))),
        weight(3 - 4 * poisson_ratio) {}

  template <class T>
  Isotropic<T> operator()(const Pair<T, 3>& pair) const {
    const T inverse = rsqrt(pair.r2);
    return {weight * inverse, square(inverse) * inverse, pair.d};
  }
};
