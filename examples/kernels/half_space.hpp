// The potential of a charge above a dielectric that fills z < 0: the charge's own, and its image's.
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr int dimension = 3;
  static constexpr bool symmetric = true;
  static constexpr Parameter parameters[] = {{"permittivity", Takes::positive}};
  double factor = 1 / (4 * pi);
  Real image;

  explicit Kernel(double permittivity) : image((1 - permittivity) / (1 + permittivity)) {}

  template <class T>
  T operator()(const Pair<T, 3>& pair) const {
    return rsqrt(pair.r2) + image * rsqrt(pair.r2 + 4 * pair.p[2] * pair.q[2]);
  }
};
