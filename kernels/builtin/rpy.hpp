// Rotne–Prager–Yamakawa mobility of equal spheres, with overlap and self term
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::difference;
  static constexpr int dimension = 3;
  static constexpr bool symmetric = true;
  static constexpr Parameter parameters[] = {{"radius", Takes::positive},
                                             {"viscosity", Takes::positive, 1}};
  double factor;
  RotnePrager<Real> spheres;

  Kernel(double radius, double viscosity) : factor(1 / (8 * pi * viscosity)), spheres(radius) {}

  template <class T>
  Isotropic<T> operator()(const Pair<T, 3>& pair) const {
    return spheres.apart(pair.d, pair.r2);
  }

  template <class T>
  Isotropic<T> limit(const Pair<T, 3>& pair) const {
    return spheres.together(pair.d);
  }
};
