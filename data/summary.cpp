#include "data/summary.hpp"

#include <algorithm>
#include <cmath>
#include <compare>
#include <utility>

namespace pairmat::data {

Summary summarise(const Array& points) {
  const std::int64_t dimension = points.width();
  Summary summary;
  // The first coordinate travels with the row, which keeps most comparisons in the cache.
  using Entry = std::pair<double, std::int64_t>;
  std::vector<Entry> order;
  order.reserve(points.rows());
  std::vector<double> point(points.rows() > 0 ? dimension : 0);
  for (std::int64_t row = 0; row < points.rows(); ++row) {
    for (std::int64_t k = 0; k < dimension; ++k) point[k] = points[row * dimension + k];
    if (!std::ranges::all_of(point, [](double value) { return std::isfinite(value); })) {
      ++summary.non_finite;
      continue;
    }
    if (order.empty()) summary.lowest = summary.highest = point;
    for (std::int64_t k = 0; k < dimension; ++k) {
      summary.lowest[k] = std::min(summary.lowest[k], point[k]);
      summary.highest[k] = std::max(summary.highest[k], point[k]);
    }
    order.emplace_back(point.front(), row);
  }

  const auto compare = [&](const Entry& a, const Entry& b) {
    std::partial_ordering result = a.first <=> b.first;
    for (std::int64_t k = 1; k < dimension && std::is_eq(result); ++k) {
      result = points[a.second * dimension + k] <=> points[b.second * dimension + k];
    }
    return result;
  };
  std::ranges::sort(order,
                    [&](const Entry& a, const Entry& b) { return std::is_lt(compare(a, b)); });
  for (std::size_t k = 1; k < order.size(); ++k) {
    if (std::is_eq(compare(order[k - 1], order[k]))) ++summary.duplicates;
  }
  return summary;
}

}  // namespace pairmat::data
