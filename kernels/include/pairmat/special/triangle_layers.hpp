// Single and double layers of unit density on a flat triangle, times 4π.
//
// Far away they are Gauss sums, which cannot cancel. Nearby, the integral along each ray from the
// target's foot has a closed form, which leaves one integral along each edge.
#pragma once

#include "pairmat/kernel/declare.hpp"
#include "pairmat/special/triangle.hpp"

namespace pairmat {

enum class Layer : unsigned char {
  single,  // The integral of G over the triangle.
  dipole   // The integral of G's derivative along the triangle's normal: the double layer.
};

template <class Real>
struct TriangleSource {
  Vector<Real, 3> corners[3];  // Less the centroid, which is the source point.
};

// What the kernels on triangles declare.
template <class Real>
struct OnTriangles {
  static constexpr Reads reads = Reads::difference;
  static constexpr int dimension = 3;
  static constexpr Attribute source_attributes[] = {{"corners", 9, true}};
  using Source = TriangleSource<Real>;
  double factor = 1 / (4 * pi);
};

// G = 1/R
template <Layer Kind, class T>
T laplace_layer(const TriangleView<T>& triangle) {
  const int points = triangle.points_needed(0);
  if (points <= kMostGaussPoints) {
    return triangle.over_area(points, [&](const T& r2) {
      const T inverse = rsqrt(r2);
      return Kind == Layer::single ? inverse : triangle.height() * inverse * square(inverse);
    });
  }
  return triangle.over_edges([&](const TriangleEdge<T>& edge, typename T::Constant side) {
    const T above = side * triangle.height();
    // Of the triangle between the foot and the edge, by Van Oosterom and Strackee's formula.
    const T solid_angle =
        2 * atan(edge.offset * edge.length /
                 (edge.gap * (edge.gap / 2 + edge.length) + above * (edge.gap + edge.length)));
    return Kind == Layer::single ? edge.offset * edge.log_ratio() - above * solid_angle
                                 : side * solid_angle;
  });
}

// (exp(z) − 1)/z. The series' first dropped term is 1e-18.
template <class T>
Complex<T> exp_quotient(const Complex<T>& z) {
  if (square(z.re) + square(z.im) > 0.0625) return (exp(z) - 1) / z;
  Complex<T> sum = 1;
  PAIRMAT_UNROLL
  for (int k = is_single<T> ? 7 : 13; k > 1; --k) sum = 1 + z * sum / k;
  return sum;
}

// The edge's part of helmholtz_layer, by Gauss panels in log(w). There the integrand is analytic
// in a strip of half-width π/2, however near the target is.
template <Layer Kind, class T, class Real>
Complex<T> helmholtz_edge(const TriangleEdge<T>& edge, const T& above, const Complex<Real>& ik) {
  constexpr int points = is_single<T> ? 6 : kMostGaussPoints;
  constexpr int most_panels = 4096;  // Hundreds of wavelengths along one edge.
  const T span = edge.log_ratio();
  const Real needed = raw_value(span * (1 + abs(ik) * edge.reach / 3));
  if (!(needed < most_panels)) return not_a_number();
  const int panels = static_cast<int>(needed) + 1;
  const T width = span / panels;
  Complex<T> sum = 0;
  PAIRMAT_ROLLED
  for (int k = 0; k < panels * points; ++k) {
    const GaussPoint<Real> point = gauss_legendre<Real>(points, k % points);
    const int panel = k / points;
    const T w = edge.first_w * exp((panel + point.node) * width);
    const T r = (w + edge.c2 / w) / 2;
    const Complex<T> mean_wave = exp_quotient(ik * (r - above));
    sum += point.weight / (r + above) *
           (Kind == Layer::single ? r * mean_wave : 1 - ik * above * mean_wave);
  }
  return edge.offset * width * exp(ik * above) * sum;
}

// G = exp(ikR)/R.
template <Layer Kind, class T, class Real>
Complex<T> helmholtz_layer(const TriangleView<T>& triangle, const Complex<Real>& k) {
  const Complex<Real> ik = times_i(k);
  const int points = triangle.points_needed(fabs(k.re) + fabs(k.im));
  if (points <= kMostGaussPoints) {
    return triangle.over_area(points, [&](const T& r2) {
      const T inverse = rsqrt(r2);
      const T r = r2 * inverse;
      const Complex<T> green = cis(k.re * r) * (k.im == 0 ? inverse : exp(ik.re * r) * inverse);
      return Kind == Layer::single ? green : green * (triangle.height() * inverse * (inverse - ik));
    });
  }
  return triangle.over_edges([&](const TriangleEdge<T>& edge, Real side) {
    const Complex<T> part = helmholtz_edge<Kind>(edge, side * triangle.height(), ik);
    return Kind == Layer::single ? part : side * part;
  });
}

}  // namespace pairmat
