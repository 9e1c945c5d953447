// Kriging with Eigen's conjugate gradients, on an operator from a plugin loaded at run time.
//
//   eigen_cg [INPUT OUTPUT]     INPUT: the number of points, then "x y z b" for each
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "pairmat/eigen.hpp"

namespace {

Eigen::MatrixX4d read_problem(const std::string& path) {
  std::ifstream file(path);
  Eigen::Index count = 0;
  file >> count;
  Eigen::MatrixX4d table(std::max<Eigen::Index>(count, 0), 4);
  for (double& value : table.reshaped<Eigen::RowMajor>()) file >> value;
  if (!file) throw std::runtime_error("cannot read a count and that many rows from " + path);
  return table;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const pairmat::Library library = pairmat::Library::load(folder / "../lib/libpairmat.so");

  const Eigen::MatrixX4d table =
      argc > 1 ? read_problem(argv[1]) : 10 * Eigen::MatrixX4d::Random(2000, 4);
  const Eigen::MatrixXd points = table.leftCols(3);
  const Eigen::VectorXd b = table.col(3);

  pairmat::Options options;
  options.kernel = "matern32";
  options.parameters = {{"lengthscale", 1.5}};
  options.sources = pairmat::to_array(points);
  options.shift = 1.0;
  const pairmat::Operator op(library, options);

  const pairmat::EigenMatrix<double> A(op);
  Eigen::ConjugateGradient<pairmat::EigenMatrix<double>, Eigen::Lower | Eigen::Upper,
                           pairmat::EigenPreconditioner<double>>
      cg(A);
  cg.setTolerance(1e-10);
  const Eigen::VectorXd x = cg.solve(b);

  if (argc > 2 && !(std::ofstream(argv[2]) << x.format(17) << std::endl)) {
    throw std::runtime_error(std::string("cannot write ") + argv[2]);
  }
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
