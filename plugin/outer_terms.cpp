#include "plugin/outer_terms.hpp"

#include <algorithm>
#include <numeric>

namespace pairmat {
namespace {

// A value for each point is repeated for its components.
HostArray read_diagonal(const pairmat_array& given, const char* name, const char* side,
                        Index points, Index components, const ArrayReader& reader) {
  if (!is_present(given)) return {};
  check_form(given, name);
  const Index size = given.rows * given.columns;
  const bool flat = given.rows == 1 || given.columns == 1;
  const bool fits = flat ? size == 1 || size == points || size == points * components
                         : given.rows == points && given.columns == components;
  if (!fits) {
    throw Fault(Cause::input, "{} has {} x {} values, but there are {} {}{}", name, given.rows,
                given.columns, points, side,
                components == 1 ? "" : fmt::format(" with {} components each", components));
  }
  HostArray values = reader.finite(given, name);
  if (size != 1 && size != points * components) {
    const Index parts = values.is_complex ? 2 : 1;
    std::vector<double> repeated(points * components * parts);
    for (Index k = 0; k < points * components; ++k) {
      std::copy_n(&values.numbers[k / components * parts], parts, &repeated[k * parts]);
    }
    values.numbers = std::move(repeated);
  }
  values.rows = size == 1 ? 1 : points * components;
  values.columns = 1;
  return values;
}

void check_pattern(const pairmat_correction& given, const Problem& problem) {
  const Index targets = problem.targets->count();
  if (given.row_offsets[0] != 0 ||
      !std::is_sorted(given.row_offsets, given.row_offsets + targets + 1)) {
    throw Fault(Cause::input, "the correction's row offsets must start at 0 and never fall");
  }
  const Index entries = given.row_offsets[targets];
  const Index block = Index{problem.kernel.rows()} * problem.kernel.columns();
  if (entries == 0 && is_empty(given.values)) return;
  if (given.values.rows != entries || given.values.columns != block) {
    throw Fault(Cause::input, "the correction's values are {} x {}, but its pattern needs {} x {}",
                given.values.rows, given.values.columns, entries, block);
  }
  if (given.columns == nullptr) throw Fault(Cause::input, "the correction's columns are null");
  for (Index entry = 0; entry < entries; ++entry) {
    if (given.columns[entry] < 0 || given.columns[entry] >= problem.sources->count()) {
      throw Fault(Cause::input,
                  "entry {} of the correction has column {}, but there are {} sources", entry,
                  given.columns[entry], problem.sources->count());
    }
  }
}

Correction read_correction(const pairmat_correction& given, const Problem& problem,
                           const ArrayReader& reader) {
  if (given.row_offsets == nullptr) {
    if (!is_present(given.values)) return {};
    throw Fault(Cause::input, "the correction has values but no row offsets");
  }
  check_pattern(given, problem);
  const HostArray values = reader.finite(given.values, "the correction's values");
  if (values.size() == 0) return {};
  const Index width = values.columns * (values.is_complex ? 2 : 1);
  Correction result{{0}, {}, {0, values.columns, values.is_complex, {}}, given.replaces != 0};
  std::vector<double>& numbers = result.values.numbers;
  numbers.reserve(values.numbers.size());
  std::vector<Index> entries;
  for (Index row = 0; row < problem.targets->count(); ++row) {
    entries.resize(given.row_offsets[row + 1] - given.row_offsets[row]);
    std::iota(entries.begin(), entries.end(), given.row_offsets[row]);
    std::ranges::sort(entries, {},
                      [&](Index entry) { return std::pair(given.columns[entry], entry); });
    for (const Index entry : entries) {
      if (entry == entries.front() || given.columns[entry] != result.columns.back()) {
        result.columns.push_back(static_cast<int>(given.columns[entry]));
        numbers.resize(numbers.size() + width);
      }
      for (Index k = 0; k < width; ++k) {
        numbers[numbers.size() - width + k] += values.numbers[entry * width + k];
      }
    }
    result.offsets.push_back(std::ssize(result.columns));
  }
  result.values.rows = std::ssize(result.columns);
  return result;
}

}  // namespace

OuterTerms read_outer_terms(const pairmat_options& options, const Problem& problem,
                            const ArrayReader& reader) {
  if (is_present(options.shift) && problem.rows() != problem.columns()) {
    throw Fault(Cause::input, "a shift needs a square matrix, but this one is {} x {}",
                problem.rows(), problem.columns());
  }
  const Index targets = problem.targets->count();
  const Index rows = problem.kernel.rows();
  return {read_diagonal(options.left, "left", "targets", targets, rows, reader),
          read_diagonal(options.weights, "weights", "sources", problem.sources->count(),
                        problem.kernel.columns(), reader),
          read_diagonal(options.shift, "shift", "targets", targets, rows, reader),
          read_correction(options.correction, problem, reader)};
}

}  // namespace pairmat
