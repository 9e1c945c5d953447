#include "plugin/tree/setting.hpp"

#include <algorithm>
#include <cmath>

#include "pairmat/kernel/vector.hpp"

namespace pairmat {
namespace {

// The length of the longest row, of `width` numbers each.
double longest_row(const std::vector<double>& numbers, Index width) {
  double largest = 0;
  for (const double x : numbers) largest = std::max(largest, std::abs(x));
  double longest = 0;
  for (Index first = 0; first < std::ssize(numbers) && largest > 0; first += width) {
    double squares = 0;
    for (Index k = first; k < first + width; ++k) squares += square(numbers[k] / largest);
    longest = std::max(longest, squares);
  }
  return largest * std::sqrt(longest);
}

}  // namespace

Setting::Setting(Problem given, Device& on_device, Queue& on_queue)
    : problem(std::move(given)), device(on_device), queue(on_queue) {
  problem.single = false;
  for (const int side : {kTargets, kSources}) {
    double length = 0;
    for (const auto& [name, width, extent] : attributes(side)) {
      length = std::hypot(length, longest_row(cloud(side).attributes.at(name).numbers, width));
    }
    const double scale = longest_row(scales(side).numbers, scales(side).is_complex ? 2 : 1);
    largest_attributes[side] = length > 0 ? length : 1;
    largest_scales[side] = scale > 0 ? scale : 1;
  }
}

}  // namespace pairmat
