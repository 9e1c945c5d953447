// Compresses a sampled far field: a row for each component far outside a box, and a column for each
// component inside it.
#pragma once

#include <optional>

#include "plugin/multipole/dense_matrix.hpp"
#include "plugin/progress.hpp"

namespace pairmat {

// Each column has a few modes, in falling order of importance, with a mean square of 1.
//
//   modes = compress * (the column at the check points)
//   the column ≈ (the skeleton's columns) * expand * modes
struct Compression {
  std::vector<Index> checks;  // Points, counted as in the sample.
  std::vector<Index> skeleton;
  DenseMatrix compress;
  DenseMatrix expand;
};

struct CompressionRequest {
  int far_components;  // Of a point.
  int inner_components;
  double error;  // The root mean square over the entries.
  Index most_rank;
  Progress progress;
};

// Empty if that takes a higher rank.
std::optional<Compression> compress_sample(DenseMatrix sample, const CompressionRequest& request);

}  // namespace pairmat
