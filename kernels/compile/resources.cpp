#include "kernels/compile/resources.hpp"

#include <algorithm>
#include <charconv>

namespace pairmat {
namespace {

// The largest number that stands before `unit` in the log.
int largest_before(std::string_view log, std::string_view unit) {
  int largest = 0;
  for (std::size_t end = log.find(unit); end != std::string_view::npos;
       end = log.find(unit, end + 1)) {
    int value = 0;
    std::from_chars(log.data() + log.rfind(' ', end - 1) + 1, log.data() + end, value);
    largest = std::max(largest, value);
  }
  return largest;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace

Resources resources_of(const Compiled& compiled) {
  return {largest_before(compiled.log, " registers"),
          largest_before(compiled.log, " bytes stack frame"),
          largest_before(compiled.log, " bytes spill stores"),
          largest_before(compiled.log, " bytes smem")};
}

Arithmetic arithmetic_in(const Compiled& compiled, std::string_view name) {
  Arithmetic counts;
  bool inside = false;
  for (std::string_view rest = compiled.ptx; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.starts_with('.') && (contains(line, ".func") || contains(line, ".entry"))) {
      inside = contains(line, name);
    }
    if (!inside) continue;
    const std::string_view words =
        line.substr(std::min(line.find_first_not_of("\t "), line.size()));
    if (words.starts_with('.') || words.starts_with("ld.") || words.starts_with("st.") ||
        words.starts_with("mov.")) {
      continue;
    }
    if (contains(words, ".f64")) {
      ++counts.in_double;
    } else if (contains(words, ".f32")) {
      ++counts.in_single;
    }
  }
  return counts;
}

}  // namespace pairmat
