// Compiles the GPU tile loop that a large product would use, and measures it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/compile/program_text.hpp"
#include "kernels/compile/resources.hpp"
#include "pairmat/pairmat.h"

namespace pairmat {

struct LoopInspection {
  int architecture = 0;
  LoopShape shape;
  Resources resources;
  int threads = 0;
  int shared_bytes = 0;
  double occupancy = 0;
  int double_instructions = 0;
  std::vector<std::string> advice;
  std::string ptx;
};

struct Inspection {
  ResolvedKernel kernel;
  std::optional<LoopInspection> loop;
};

// See pairmat_inspect.
Inspection inspect(const pairmat_options& options, const char* architecture);

}  // namespace pairmat
