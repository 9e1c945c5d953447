// The expression language's operations, on series.
#pragma once

#include <complex>
#include <string_view>
#include <vector>

#include "kernels/expression/series.hpp"

namespace pairmat::expression {

// Truth is 0 or 1. What cannot be expanded is Series::unknown().
Series apply_to_series(std::string_view operation, const std::vector<Series>& operands);

// What a Table of these samples gives at u.
Series interpolate(const std::vector<std::complex<double>>& samples, const Series& u);

}  // namespace pairmat::expression
