// Real or complex matrices on the host, and their products. Eigen is bound to the instructions of
// the oldest processor that the library serves, and would take eight times as long over these.
#pragma once

#include <vector>

#include "pairmat/kernel/traits.hpp"

namespace pairmat {

// Column by column. A complex entry is two parts side by side.
struct MatrixView {
  const double* numbers;
  Index rows;
  Index columns;
  int parts;
};

struct DenseMatrix {
  DenseMatrix() = default;
  DenseMatrix(Index height, Index width, int parts_each = 1)
      : rows(height), columns(width), parts(parts_each), numbers(height * width * parts_each) {}
  explicit DenseMatrix(const MatrixView& view)
      : rows(view.rows),
        columns(view.columns),
        parts(view.parts),
        numbers(view.numbers, view.numbers + rows * columns * parts) {}

  double* at(Index i, Index j) { return numbers.data() + (j * rows + i) * parts; }
  const double* at(Index i, Index j) const { return numbers.data() + (j * rows + i) * parts; }
  operator MatrixView() const { return {numbers.data(), rows, columns, parts}; }

  DenseMatrix transposed() const;
  DenseMatrix block(Index first_row, Index height, Index width) const;
  double square_sum(Index first_row, Index height, Index first_column, Index width) const;

  Index rows = 0;
  Index columns = 0;
  int parts = 1;
  std::vector<double> numbers;
};

// How many panels cover this many real numbers.
Index panels_for(Index numbers);

// The real matrix that acts as `matrix` does on parts side by side, in panels of this depth.
std::vector<double> as_panels(const MatrixView& matrix, Index depth);

// sum += scale * left * right, with the same bits on any number of threads.
void add_product(const MatrixView& left, const MatrixView& right, double scale, double* sum);

DenseMatrix product(const MatrixView& left, const MatrixView& right, double scale = 1);

}  // namespace pairmat
