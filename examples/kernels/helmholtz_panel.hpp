// Acoustic layer potentials on flat rectangular panels of constant density:
//
//   ∫ (single·G + dipole·∂G/∂n) dS,   G = exp(ikR)/(4πR)
//
// A source point is a panel's centre. On its own panel the dipole term is the principal value, so
// add the jump of ±dipole/2 as the operator's shift. Near a panel, the part with k = 0 is
// integrated exactly and the rest by Gauss–Legendre quadrature, to about 1e-3 of an entry at six
// panels a wavelength.
#include "pairmat/kernel.hpp"

template <class Real>
struct Panel {
  Vector<Real, 3> u;  // Unit vectors along the sides.
  Vector<Real, 3> v;
  Vector<Real, 3> normal;
  Vector<Real, 2> half_sides;
};

// The integrals of 4π·G and of 4π·∂G/∂n.
template <class T>
struct Layers {
  Complex<T> single;
  Complex<T> dipole;
};

// a·log(b + R), whose limit is zero where a is. For a negative b the sum would cancel.
template <class T>
T edge_term(const T& a, const T& b, const T& z, const T& r) {
  const T sum = b < 0 ? (square(a) + square(z)) / (r - b) : r + b;
  return sum == 0 ? T(0) : a * log(sum);
}

// With k = 0 both have antiderivatives, to be taken at the four corners.
template <class T, class Real>
Layers<T> static_layers(const Vector<T, 3>& target, const Vector<Real, 2>& half_sides) {
  const T z = target[2];
  Layers<T> sum{0, 0};
  PAIRMAT_ROLLED
  for (int corner = 0; corner < 4; ++corner) {
    const T x = (corner % 2 == 0 ? half_sides[0] : -half_sides[0]) - target[0];
    const T y = (corner < 2 ? half_sides[1] : -half_sides[1]) - target[1];
    const Real sign = corner == 0 || corner == 3 ? 1 : -1;
    const T r = sqrt(square(x) + square(y) + square(z));
    const T solid_angle = z == 0 ? T(0) : atan(x * y / (z * r));
    sum.single += sign * (edge_term(x, y, z, r) + edge_term(y, x, z, r) - z * solid_angle);
    sum.dipole += sign * solid_angle;
  }
  return sum;
}

// An n × n rule. With `less_static` it leaves out the part with k = 0, and so the singularity.
template <class T, class Real>
Layers<T> gauss_layers(const Vector<T, 3>& target, const Vector<Real, 2>& half_sides,
                       const Complex<Real>& ik, int n, bool less_static) {
  const Real area = 4 * half_sides[0] * half_sides[1];
  Layers<T> sum{0, 0};
  PAIRMAT_ROLLED
  for (int point = 0; point < n * n; ++point) {
    const GaussPoint<Real> a = gauss_legendre<Real>(n, point / n);
    const GaussPoint<Real> b = gauss_legendre<Real>(n, point % n);
    const T r = norm(Vector<T, 3>{target[0] - (2 * a.node - 1) * half_sides[0],
                                  target[1] - (2 * b.node - 1) * half_sides[1], target[2]});
    const Real weight = area * a.weight * b.weight;
    const Complex<T> wave = exp(ik * r);
    const Complex<T> green = less_static ? ik * exp_quotient(ik * r) : wave / r;
    sum.single += weight * green;
    if (r > 0) sum.dipole += weight * target[2] * (green - ik * wave) / square(r);
  }
  return sum;
}

// The part of the single layer beyond k = 0, at the panel's centre. Along each ray it has a closed
// form, which leaves a smooth integral over the four sides, or eight half sides.
template <class Real>
Complex<Real> wave_part_at_centre(const Vector<Real, 2>& half_sides, const Complex<Real>& ik) {
  Complex<Real> sum = 0;
  PAIRMAT_ROLLED
  for (int k = 0; k < 2 * kMostGaussPoints; ++k) {
    const GaussPoint<Real> point = gauss_legendre<Real>(kMostGaussPoints, k / 2);
    const Real r = k % 2 == 0 ? hypot(half_sides[0], point.node * half_sides[1])
                              : hypot(half_sides[1], point.node * half_sides[0]);
    sum += point.weight * (exp_quotient(ik * r) - 1) / r;
  }
  return 4 * half_sides[0] * half_sides[1] * sum;
}

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::difference;
  static constexpr int dimension = 3;
  static constexpr Parameter parameters[] = {
      {"k", Takes::complex}, {"single", Takes::complex, 1}, {"dipole", Takes::complex, 0}};
  static constexpr Attribute source_attributes[] = {
      {"u", 3}, {"v", 3}, {"normal", 3}, {"half_sides", 2, true}};
  using Source = Panel<Real>;
  double factor = 1 / (4 * pi);
  Complex<Real> ik;
  Complex<Real> single;
  Complex<Real> dipole;

  Kernel(Complex<double> k, Complex<double> single_weight, Complex<double> dipole_weight)
      : ik(times_i(k)), single(single_weight), dipole(dipole_weight) {}

  template <class T>
  Complex<T> operator()(const Pair<T, 3>& pair, const Source& panel) const {
    const Vector<T, 3> target = {dot(pair.d, panel.u), dot(pair.d, panel.v),
                                 dot(pair.d, panel.normal)};
    // In half diagonals, squared. On a regular mesh no pair is within rounding of a threshold.
    const T distance2 = pair.r2 / dot(panel.half_sides, panel.half_sides);
    const bool near = distance2 < 51.3;
    const int n = near ? 6 : (distance2 < 1001.3 ? 4 : 3);
    const Complex<T> smooth = combined(gauss_layers(target, panel.half_sides, ik, n, near));
    return near ? smooth + combined(static_layers(target, panel.half_sides)) : smooth;
  }

  // Unlike operator(), this is not multiplied by `factor`.
  template <class T>
  Complex<T> at_zero(const Pair<T, 3>& /*pair*/, const Source& panel, bool /*same_index*/) const {
    const Complex<Real> self = static_layers(Vector<Real, 3>{}, panel.half_sides).single +
                               wave_part_at_centre(panel.half_sides, ik);
    return single * self / (4 * pi);
  }

  template <class T>
  Complex<T> combined(const Layers<T>& layers) const {
    return single * layers.single + dipole * layers.dipole;
  }
};
