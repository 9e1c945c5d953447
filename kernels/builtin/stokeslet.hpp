// (I/r + ddᵀ/r³)/(8π·viscosity)
#include "pairmat/kernel.hpp"

// (I + ddᵀ/r²)/r: one product fewer than Isotropic, and r³ cannot overflow.
template <class T>
struct Oseen {
  using Scalar = T;
  static constexpr int rows = 3;
  static constexpr int columns = 3;
  T inverse;
  Vector<T, 3> d;

  template <class X>
  void apply(const Vector<X, 3>& x, Vector<X, 3>& y) const {
    const X along = square(inverse) * dot(d, x);
    y = y + inverse * (x + along * d);
  }

  template <class X>
  void apply_transposed(const Vector<X, 3>& x, Vector<X, 3>& y) const {
    apply(x, y);
  }
};

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::difference;
  static constexpr int dimension = 3;
  static constexpr bool symmetric = true;
  static constexpr Parameter parameters[] = {{"viscosity", Takes::positive, 1}};
  double factor;

  explicit Kernel(double viscosity) : factor(1 / (8 * pi * viscosity)) {}

  template <class T>
  Oseen<T> operator()(const Pair<T, 3>& pair) const {
    return {rsqrt(pair.r2), pair.d};
  }
};
