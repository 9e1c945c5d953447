// Suggestions for misspelt names.
#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pairmat {

inline std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t k = 1; k < row.size(); ++k) {
      const std::size_t replace = diagonal + (letter == to[k - 1] ? 0 : 1);
      diagonal = std::exchange(row[k], std::min({replace, row[k] + 1, row[k - 1] + 1}));
    }
  }
  return row.back();
}

// "; did you mean 'kappa'?", or nothing if no known name is near.
inline std::string did_you_mean(std::string_view name, const std::vector<std::string>& known) {
  std::size_t best = std::min<std::size_t>(name.size(), 3);
  std::string advice;
  for (const std::string& candidate : known) {
    const std::size_t distance = edit_distance(name, candidate);
    if (distance >= std::min(best, candidate.size())) continue;
    best = distance;
    advice = "; did you mean '" + candidate + "'?";
  }
  return advice;
}

}  // namespace pairmat
