// ∫ ∂/∂n 1/(4πr) over a flat source triangle, with n by the right-hand rule
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel : OnTriangles<Real> {
  template <class T>
  T operator()(const Pair<T, 3>& pair, const TriangleSource<Real>& source) const {
    return laplace_layer<Layer::dipole>(TriangleView<T>(source.corners, pair.d));
  }
};
