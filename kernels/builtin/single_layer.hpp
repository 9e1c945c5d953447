// ∫ 1/(4πr) over a flat source triangle
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel : OnTriangles<Real> {
  template <class T>
  T operator()(const Pair<T, 3>& pair, const TriangleSource<Real>& source) const {
    return laplace_layer<Layer::single>(TriangleView<T>(source.corners, pair.d));
  }
};
