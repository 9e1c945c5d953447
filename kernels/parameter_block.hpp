// Checks a kernel's parameters, and lays them out for its constructor.
#pragma once

#include <vector>

#include "kernels/resolved_kernel.hpp"

namespace pairmat {

struct ParameterBlock {
  std::vector<double> numbers;       // What parameter_from in tiles/introspection.hpp reads.
  std::vector<double> lengthscales;  // One for each axis; 1 if the kernel has none.
};

// A table's cubics need this alignment, in bytes, of the block's start.
inline constexpr std::size_t kParameterAlignment = 32;

ParameterBlock parameter_block(const ResolvedKernel& kernel);

}  // namespace pairmat
