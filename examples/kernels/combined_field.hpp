// ∫ (∂G/∂n − i·coupling·G) over a flat source triangle, with G = exp(ikr)/(4πr)
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel : OnTriangles<Real> {
  static constexpr Parameter parameters[] = {{"k", Takes::complex}, {"coupling", Takes::positive}};
  Complex<Real> k;
  Real coupling;

  Kernel(Complex<double> wavenumber, double weight) : k(wavenumber), coupling(weight) {}

  template <class T>
  Complex<T> operator()(const Pair<T, 3>& pair, const TriangleSource<Real>& source) const {
    const TriangleView<T> triangle(source.corners, pair.d);
    return helmholtz_layer<Layer::dipole>(triangle, k) -
           coupling * times_i(helmholtz_layer<Layer::single>(triangle, k));
  }
};
