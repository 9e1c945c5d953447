#include "plugin/tree/root.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/parameter_block.hpp"

namespace pairmat {
namespace {

constexpr int kOriginBits = 12;  // The origin is a multiple of this fraction of the power of two.
constexpr int kCentreBits = 46;  // Of a double's 53, less a family's 4, a half and some room.
constexpr double kLeastWidth = 1e-150;

}  // namespace

Extent::Extent(const Setting& setting, const GivenPoints& given)
    : lower(given.lower), upper(given.upper), dimension(setting.problem.dimension()) {
  const std::vector<double> lengthscales = parameter_block(setting.problem.kernel).lengthscales;
  for (int k = 0; k < dimension; ++k) {
    shape[k] = std::exp2(std::round(std::log2(lengthscales[k] / lengthscales[0])));
  }
}

RootChoice root_around(const Extent& extent, int family) {
  double span = 0;
  for (int k = 0; k < extent.dimension; ++k) {
    span = std::max(span, (extent.upper[k] - extent.lower[k]) / extent.shape[k]);
  }
  const int depth = std::min(63 / extent.dimension, kDeepestLevel);
  for (int power = span == 0 ? 0 : std::ilogb(std::max(span, kLeastWidth)) - 1;; ++power) {
    RootChoice choice{{{}, {}, depth}, family, std::ldexp(kWidthFamilies[family], power), depth};
    bool fits = true;
    for (int k = 0; k < extent.dimension; ++k) {
      const double width = choice.root.widths[k] = choice.width * extent.shape[k];
      const double grain = std::ldexp(extent.shape[k], power - kOriginBits);
      // A flat cloud goes a third of the way in, and so stays off the faces at every level.
      const double inset = extent.upper[k] - extent.lower[k] < grain ? width / 3 : 0;
      const double origin = choice.root.origin[k] =
          std::floor((extent.lower[k] - inset) / grain) * grain;
      fits = fits && origin + width >= extent.upper[k];
      const int bits = std::ilogb(std::abs(origin) / width + 1);
      choice.deepest = std::clamp(kCentreBits - bits, 0, choice.deepest);
    }
    if (fits || !std::isfinite(choice.width)) return choice;
  }
}

}  // namespace pairmat
