#include "cpu_reference/comparison.hpp"

#include <Eigen/Core>
#include <limits>

namespace pairmat::reference {

Comparison compare(std::span<const Scalar> found, const Rows& expected) {
  const auto size = static_cast<Eigen::Index>(found.size());
  if (size == 0) return {};
  const Eigen::Map<const Eigen::VectorXcd> wanted(expected.values.data(), size);
  const Eigen::VectorXd errors =
      (Eigen::Map<const Eigen::VectorXcd>(found.data(), size) - wanted).cwiseAbs();
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (Eigen::Index k = 0; k < size; ++k) {
    if (!std::isfinite(errors[k])) return {kInfinity, static_cast<std::size_t>(k), kInfinity};
  }
  Eigen::Index worst = 0;
  if (errors.maxCoeff(&worst) == 0) return {};
  const Eigen::VectorXd sizes = wanted.cwiseAbs();
  const double scale =
      std::max(sizes.stableNorm(),
               Eigen::Map<const Eigen::VectorXd>(expected.term_norms.data(), size).stableNorm());
  return {errors.stableNorm() / scale, static_cast<std::size_t>(worst),
          errors[worst] / scale * std::sqrt(static_cast<double>(size))};
}

}  // namespace pairmat::reference
