// ((r² + 2·epsilon²)·I + ddᵀ)/(8π·viscosity·(r² + epsilon²)^(3/2))
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::difference;
  static constexpr int dimension = 3;
  static constexpr bool symmetric = true;
  static constexpr Parameter parameters[] = {{"epsilon", Takes::non_negative},
                                             {"viscosity", Takes::positive, 1}};
  double factor;
  Real core;

  Kernel(double epsilon, double viscosity)
      : factor(1 / (8 * pi * viscosity)), core(square(epsilon)) {}

  template <class T>
  Isotropic<T> operator()(const Pair<T, 3>& pair) const {
    const T inverse = rsqrt(pair.r2 + core);
    const T cube = square(inverse) * inverse;
    return {inverse + core * cube, cube, pair.d};
  }
};
