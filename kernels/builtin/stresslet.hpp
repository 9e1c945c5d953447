// 3·(d·n)·ddᵀ/(4πr⁵), with the source's normal n
#include "pairmat/kernel.hpp"

// strength · uuᵀ. A unit vector keeps r⁵ from overflowing.
template <class T>
struct Dyad {
  using Scalar = T;
  static constexpr int rows = 3;
  static constexpr int columns = 3;
  T strength;
  Vector<T, 3> u;

  template <class X>
  void apply(const Vector<X, 3>& x, Vector<X, 3>& y) const {
    y = y + strength * dot(u, x) * u;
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
  static constexpr Attribute source_attributes[] = {{"normal", 3}};
  struct Source {
    Vector<Real, 3> normal;
  };
  double factor = 3 / (4 * pi);

  template <class T>
  Dyad<T> operator()(const Pair<T, 3>& pair, const Source& source) const {
    const T inverse = rsqrt(pair.r2);
    const Vector<T, 3> u = inverse * pair.d;
    return {dot(u, source.normal) * square(inverse), u};
  }
};
