// ∫ exp(ikr)/(4πr) over a flat source triangle
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel : OnTriangles<Real> {
  static constexpr Parameter parameters[] = {{"k", Takes::complex}};
  Complex<Real> k;

  explicit Kernel(Complex<double> wavenumber) : k(wavenumber) {}

  template <class T>
  Complex<T> operator()(const Pair<T, 3>& pair, const TriangleSource<Real>& source) const {
    return helmholtz_layer<Layer::single>(TriangleView<T>(source.corners, pair.d), k);
  }
};
