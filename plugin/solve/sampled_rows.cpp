#include "plugin/solve/sampled_rows.hpp"

#include <cmath>

namespace pairmat::solving {
namespace {

// Calls visit(row, vectors) with the conjugate of that row in every column. Returns how many rows
// each one stands for.
template <class Visit>
double for_sampled_rows(const Task& task, Index most, const Visit& visit) {
  Space& space = task.space;
  const Index count = std::min(most, space.rows());
  const Vectors entries = space.take();
  const Vectors conjugated = space.take();
  pairmat_array column = space.view(entries);
  column.column_stride = 0;
  for (Index k = 0; k < count; ++k) {
    // The offsets take a block kernel's components in turn.
    const Index row = k * space.rows() / count + k % (space.rows() / count);
    pairmat_array block = column;
    block.columns = 1;
    if (task.system.operation == PAIRMAT_NO_TRANSPOSE) {
      std::swap(block.rows, block.columns);
      std::swap(block.row_stride, block.column_stride);
      task.method.entries({&row, nullptr, block, false});
    } else {
      task.method.entries({nullptr, &row, block, false});
    }
    space.transfer(space.view(conjugated), column, {}, task.system.operation != PAIRMAT_ADJOINT);
    visit(row, conjugated);
    task.pulse.beat();
  }
  return static_cast<double>(space.rows()) / static_cast<double>(count);
}

}  // namespace

double typical_row_norm(const Task& task) {
  constexpr Index kRows = 12;
  double norm = 0;
  const double weight = for_sampled_rows(task, kRows, [&](Index /*row*/, const Vectors& entries) {
    norm = std::hypot(norm, task.space.norms(entries)[0]);
  });
  return norm * std::sqrt(weight / static_cast<double>(task.space.rows()));
}

Norms sampled_residuals(const Task& task, const Vectors& b, const Vectors& x) {
  constexpr Index kRows = 64;
  Space& space = task.space;
  Norms norms(space.columns());
  const double weight = for_sampled_rows(task, kRows, [&](Index row, const Vectors& entries) {
    const Factors sums = space.dots({{&entries, &x}})[0];
    const Factors wanted = space.row_of(b, row);
    for (Index c = 0; c < space.columns(); ++c)
      norms[c] = std::hypot(norms[c], std::abs(wanted[c] - sums[c]));
  });
  for (double& norm : norms) norm *= std::sqrt(weight);
  return norms;
}

}  // namespace pairmat::solving
