// The source text of each program that is compiled at run time.
#pragma once

#include <string>

#include "kernels/resolved_kernel.hpp"

namespace pairmat {

// The compile-time shape of a tile loop.
struct LoopShape {
  bool gpu = false;
  bool transposed = false;
  bool mirrored = false;  // Each pair of points is visited once, for both of its entries.
  bool centred = false;   // p and q differ from the coordinates that d comes from.
  bool tensor = false;
  bool masked = false;    // These three are for a loop over lists.
  bool replaces = false;  // It also leaves out the correction's entries.
  bool samples = false;   // Its program has the stage that samples the kernel.
  FarLoop far = FarLoop::none;
  int rows = 1;  // A GPU lane's, or a CPU tile's.
  int vectors = 1;
  int unroll = 1;
  int blocks = 1;  // That must fit on a multiprocessor together, which caps the registers.
};

// `text` with its lines numbered as those of the file `name`.
std::string numbered_as(const std::string& name, const std::string& text);

std::string declaration_program(const std::string& kernel_source, int dimension);
std::string oracle_program(const ResolvedKernel& kernel);
std::string stages_program(const ResolvedKernel& kernel, bool single);
std::string tiles_program(const ResolvedKernel& kernel, bool single, const LoopShape& shape);
std::string list_program(const ResolvedKernel& kernel, bool single, const LoopShape& shape);
std::string record_program(const ResolvedKernel& kernel, const LoopShape& shape);

// These need no kernel.
std::string team_program(const char* header, const char* macro, bool complex);
std::string tree_program(int dimension);
std::string translation_program(bool gpu, bool single);

}  // namespace pairmat
