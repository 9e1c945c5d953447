// The oracle: A entry by entry, in double precision, with compensated sums. It shares the pair
// function with the back ends, and nothing else.
#pragma once

#include <complex>
#include <span>
#include <vector>

#include "kernels/pair_function.hpp"

namespace pairmat::reference {

using Scalar = std::complex<double>;

// One point after another.
struct Points {
  Index count = 0;
  std::vector<double> positions;
  std::vector<double> fields;      // The kernel's attributes.
  std::vector<double> identities;  // The input's coordinates, if positions were rounded from them.
};

// Compressed rows with ascending columns, and a block for each entry.
struct Correction {
  std::vector<Index> offsets;  // Empty: none.
  std::vector<int> columns;
  std::vector<Scalar> values;
  bool replaces = false;
};

struct Operator {
  PairFunction kernel;
  Points targets;
  Points sources;
  bool self = false;         // Target i is source i.
  std::vector<Scalar> left;  // These three: empty, one value, or one for each row or column.
  std::vector<Scalar> weights;
  std::vector<Scalar> shift;
  Correction correction;

  // The block of A between two points, row by row.
  Rule block(Index target, Index source, Scalar* entries) const;
};

// In the order of pairmat_operation.
enum class Operation : unsigned char { none, transpose, adjoint };

// Column by column.
struct Vectors {
  Index rows = 0;
  Index columns = 0;
  std::vector<Scalar> values;
};

// Point by point, then component by component, then one for each right-hand side.
struct Rows {
  std::vector<Scalar> values;
  std::vector<double>
      term_norms;  // The 2-norm of a sum's terms: its size if they had random signs.
};

// The rows of op(A) * x that belong to `points`.
Rows product_rows(const Operator& a, Operation operation, const Vectors& x,
                  std::span<const Index> points);

}  // namespace pairmat::reference
