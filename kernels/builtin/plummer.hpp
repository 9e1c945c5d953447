// G/√(r² + softening²), whose gradient is the acceleration
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  static constexpr Parameter parameters[] = {{"softening", Takes::non_negative},
                                             {"G", Takes::real, 1}};
  double factor;
  Real core;

  Kernel(double softening, double gravity) : factor(gravity), core(square(softening)) {}

  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const {
    return rsqrt(pair.r2 + core);
  }
};
