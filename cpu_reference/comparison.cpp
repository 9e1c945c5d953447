#include "cpu_reference/comparison.hpp"

#include <Eigen/Core>
#include <limits>

namespace pairmat::reference {
namespace {

template <class T>
using Every = Eigen::Map<const Eigen::VectorX<T>, 0, Eigen::InnerStride<>>;

Comparison compare_one(const Every<Scalar>& found, const Every<Scalar>& wanted,
                       const Every<double>& term_norms) {
  const Eigen::VectorXd errors = (found - wanted).cwiseAbs();
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (Eigen::Index k = 0; k < errors.size(); ++k) {
    if (!std::isfinite(errors[k])) return {kInfinity, static_cast<std::size_t>(k), kInfinity};
  }
  Eigen::Index worst = 0;
  if (errors.maxCoeff(&worst) == 0) return {};
  const Eigen::VectorXd sizes = wanted.cwiseAbs();
  const double scale = std::max(sizes.stableNorm(), Eigen::VectorXd(term_norms).stableNorm());
  return {errors.stableNorm() / scale, static_cast<std::size_t>(worst),
          errors[worst] / scale * std::sqrt(static_cast<double>(errors.size()))};
}

}  // namespace

Comparison compare(std::span<const Scalar> found, const Rows& expected, Index series) {
  Comparison worst;
  const Index size = found.empty() ? 0 : std::ssize(found) / series;
  for (Index k = 0; k < series && size > 0; ++k) {
    const Eigen::InnerStride<> stride(series);
    Comparison one = compare_one({&found[k], size, stride}, {&expected.values[k], size, stride},
                                 {&expected.term_norms[k], size, stride});
    one.worst = one.worst * series + k;
    if (one.error > worst.error) worst = one;
  }
  return worst;
}

}  // namespace pairmat::reference
