// Operators beside their dense matrices. There are few kernels, since each one costs a compile.
#pragma once

#include <vector>

#include "pairmat/pairmat.hpp"
#include "tests/plugin/dense.hpp"

namespace pairmat::test {

inline constexpr pairmat_operation kOperations[] = {PAIRMAT_NO_TRANSPOSE, PAIRMAT_TRANSPOSE,
                                                    PAIRMAT_ADJOINT};

// Evenly scattered points in the unit cube, none close to another.
Dense cloud(Index count, double start = 0.5);

struct Problem {
  Options options;
  Dense matrix;
  Index block_rows = 1;
  Index block_columns = 1;

  Index targets() const { return matrix.rows / block_rows; }
  Index sources() const { return matrix.columns / block_columns; }

  // Call these in the order of A = left * K * weights + shift + S. Each takes one value, one a
  // point or one a component.
  void scale(const Dense& left, const Dense& weights);
  void correct(const Pattern& pattern, const Dense& values, bool replaces);
  void shift(const Dense& shift);
  // All three at once, with seeded values. Only a square operator is shifted.
  void add_every_part(bool complex, bool replaces);
};

// Unsorted rows of up to four entries, with repeats, diagonal entries and empty rows.
Pattern scattered_pattern(Index targets, Index sources);

// With no targets, they are the sources.
using Targets = const Dense*;
Problem gaussian(const Dense& sources, Targets targets = nullptr, double lengthscale = 0.4);
Problem helmholtz(const Dense& sources);  // Complex and symmetric.
Problem stokeslet(const Dense& sources);  // 3 x 3 and symmetric.
Problem gaussian_gradient(const Dense& sources, Targets targets = nullptr);  // 3 x 1.
// Complex and not symmetric, with a source attribute.
Problem skewed_wave(const Dense& sources, Targets targets = nullptr, double wavenumber = 3);

// One of each shape and symmetry, at ragged sizes.
std::vector<Problem> every_kind();

}  // namespace pairmat::test
