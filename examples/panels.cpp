// Sound radiated by a cube, by boundary elements with a kernel from a file. The pressure on the
// surface is that of a point source inside, so the field outside must be that source's too.
//
//   panels [DEVICE]
#include <complex>
#include <cstdio>
#include <filesystem>
#include <numbers>

#include "pairmat/eigen.hpp"

namespace {

using Complex = std::complex<double>;
using Rows = Eigen::Matrix<double, Eigen::Dynamic, 3>;

constexpr double kWavenumber = 3;

// The unit cube about the origin, with n × n panels a face and outward normals.
pairmat::Points cube(int n, Rows& centres) {
  const int count = 6 * n * n;
  centres.resize(count, 3);
  Rows u = Rows::Zero(count, 3);
  Rows v = u;
  Rows normal = u;
  for (int i = 0; i < count; ++i) {
    const int face = i / (n * n);
    const int row = i / n % n;
    normal(i, face % 3) = face < 3 ? 1 : -1;
    u(i, (face + 1) % 3) = 1;
    v(i, (face + 2) % 3) = 1;
    centres.row(i) = normal.row(i) / 2 + ((row + 0.5) / n - 0.5) * u.row(i) +
                     ((i % n + 0.5) / n - 0.5) * v.row(i);
  }
  return {pairmat::to_array(centres),
          {{"u", pairmat::to_array(u)},
           {"v", pairmat::to_array(v)},
           {"normal", pairmat::to_array(normal)},
           {"half_sides", pairmat::Array(std::vector{0.5 / n, 0.5 / n}, 2)}}};
}

Eigen::VectorXcd point_source_at(const Rows& points) {
  Eigen::VectorXcd pressure(points.rows());
  for (Eigen::Index i = 0; i < points.rows(); ++i) {
    const double r = std::hypot(points(i, 0) - 0.1, points(i, 1), points(i, 2) + 0.05);
    pressure[i] = std::polar(1 / (4 * std::numbers::pi * r), kWavenumber * r);
  }
  return pressure;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const pairmat::Library library = pairmat::Library::linked();

  // The combined field ∂G/∂n − ikG has a unique density at every wavenumber.
  Rows centres;
  pairmat::Options options;
  options.kernel = folder / "kernels/helmholtz_panel.hpp";
  options.parameters = {{"k", kWavenumber}, {"single", Complex(0, -kWavenumber)}, {"dipole", 1.0}};
  options.sources = cube(8, centres);
  options.shift = 0.5;
  if (argc > 1) options.device = argv[1];
  const pairmat::Operator surface(library, options);

  const pairmat::EigenMatrix<Complex> A(surface);
  Eigen::BiCGSTAB<pairmat::EigenMatrix<Complex>, Eigen::IdentityPreconditioner> solver(A);
  solver.setTolerance(1e-6);
  const Eigen::VectorXcd density = solver.solve(point_source_at(centres));

  const Rows listeners = 4 * centres;
  options.targets = pairmat::to_array(listeners);
  options.shift = {};
  const pairmat::Operator field(library, options);
  const Eigen::VectorXcd heard = pairmat::EigenMatrix<Complex>(field) * density;

  const Eigen::VectorXcd exact = point_source_at(listeners);
  const double error = (heard - exact).norm() / exact.norm();
  std::printf("%td panels, %td iterations: the field outside is within %.1e of the exact one\n",
              centres.rows(), solver.iterations(), error);
  return solver.info() == Eigen::Success && error < 1e-2 && surface.validate().passed ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "panels: %s\n", error.what());
  return 1;
}
