// The basis that all boxes of one size share, for the points of one side.
#pragma once

#include "plugin/multipole/survey.hpp"
#include "plugin/tree/cost_model.hpp"

namespace pairmat {

// Two sets of proxy points, and the matrices of a Compression.
enum BasisPart : std::uint8_t { kChecks, kSkeleton, kCompress, kExpand, kBasisParts };
using Basis = std::array<DenseMatrix, kBasisParts>;

struct TableRequest {
  Strength strength;
  int shells;    // How far the far field reaches: see Sampler::far_points.
  double error;  // Over the strength's unit.
  Index most_rank;
};

// Empty if the rank would be too high.
std::optional<Basis> find_basis(const Sampler& sampler, const TableRequest& request, int side);

}  // namespace pairmat
