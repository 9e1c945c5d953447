// Kriging with Eigen's conjugate gradients, on an operator from a plugin loaded at run time.
//
//   eigen_cg [DEVICE]
#include <cstdio>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "pairmat/eigen.hpp"

int main(int argc, char** argv) try {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const pairmat::Library library = pairmat::Library::load(folder / "../lib/libpairmat.so");

  const Eigen::MatrixXd points = Eigen::MatrixXd::Random(2000, 3);
  const Eigen::VectorXd b = (3 * points.col(0)).array().sin();

  pairmat::Options options;
  options.kernel = "matern32";
  options.parameters = {{"lengthscale", 0.3}};
  options.sources = pairmat::to_array(points);
  options.shift = 0.1;
  if (argc > 1) options.device = argv[1];
  const pairmat::Operator op(library, options);

  const pairmat::EigenMatrix<double> A(op);
  Eigen::ConjugateGradient<pairmat::EigenMatrix<double>, Eigen::Lower | Eigen::Upper> cg(A);
  cg.setTolerance(1e-10);
  const Eigen::VectorXd x = cg.solve(b);

  const double residual = (b - A * x).norm() / b.norm();
  const pairmat::Validation validation = op.validate();
  const std::string device = nlohmann::json::parse(op.describe()).at("device");
  std::printf("%td unknowns on %s: residual %.1e after %td iterations\n", x.size(), device.c_str(),
              residual, cg.iterations());
  std::printf("the product is within %.1e of the CPU reference\n", validation.error);
  return residual < 2 * cg.tolerance() && validation.passed ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "eigen_cg: %s\n", error.what());
  return 1;
}
