// The Rotne–Prager–Yamakawa mobility of spheres with a radius each, which may overlap or lie within
// each other, in the form of Zuk, Wajnryb, Mizerski and Szymczak (2014).
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::difference;
  static constexpr int dimension = 3;
  static constexpr bool symmetric = true;
  static constexpr Parameter parameters[] = {{"viscosity", Takes::positive, 1}};
  static constexpr Attribute target_attributes[] = {{.name = "radius", .extent = true}};
  static constexpr Attribute source_attributes[] = {{.name = "radius", .extent = true}};
  struct Target {
    Real radius;
  };
  using Source = Target;
  double factor;

  explicit Kernel(double viscosity) : factor(1 / (8 * pi * viscosity)) {}

  template <class T>
  Isotropic<T> operator()(const Pair<T, 3>& pair, const Target& target,
                          const Source& source) const {
    const Real a = target.radius;
    const Real b = source.radius;
    const T inverse = rsqrt(pair.r2);
    const T inverse2 = square(inverse);
    if (pair.r2 > square(a + b)) {
      const T correction = (square(a) + square(b)) / 3 * inverse2 * inverse;
      return {inverse + correction, (inverse - 3 * correction) * inverse2, pair.d};
    }
    const Real unlike = square(a - b);
    if (pair.r2 <= unlike) return {4 / (3 * fmax(a, b)), 0, pair.d};
    const T scale = inverse2 * inverse / (24 * a * b);
    return {2 * (a + b) / (3 * a * b) - square(unlike + 3 * pair.r2) * scale,
            3 * square(unlike - pair.r2) * scale * inverse2, pair.d};
  }
};
