// x × d/(4π·(r² + softening²)^(3/2)), for a vortex or current element x
#include "pairmat/kernel.hpp"

// The map from x to x × axis.
template <class T>
struct CrossProduct {
  using Scalar = T;
  static constexpr int rows = 3;
  static constexpr int columns = 3;
  Vector<T, 3> axis;

  template <class X>
  void apply(const Vector<X, 3>& x, Vector<X, 3>& y) const {
    PAIRMAT_UNROLL
    for (int k = 0; k < 3; ++k) {
      y[k] = y[k] + x[(k + 1) % 3] * axis[(k + 2) % 3] - x[(k + 2) % 3] * axis[(k + 1) % 3];
    }
  }

  template <class X>
  void apply_transposed(const Vector<X, 3>& x, Vector<X, 3>& y) const {
    CrossProduct{-axis}.apply(x, y);
  }
};

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::difference;
  static constexpr int dimension = 3;
  static constexpr bool symmetric = true;
  static constexpr Parameter parameters[] = {{"softening", Takes::non_negative, 0}};
  double factor = 1 / (4 * pi);
  Real core;

  explicit Kernel(double softening) : core(square(softening)) {}

  template <class T>
  CrossProduct<T> operator()(const Pair<T, 3>& pair) const {
    const T inverse = rsqrt(pair.r2 + core);
    return {square(inverse) * inverse * pair.d};
  }
};
