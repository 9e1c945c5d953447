// How the host calls a kernel's plain form.
#pragma once

#include "tiles/arguments.hpp"

namespace pairmat {

struct OracleKernel {
  const KernelState* state;
  const double* axis_weights;
  int dimension;
};

struct OraclePoint {
  const double* position;
  const double* fields;
};

struct OracleFunctions {
  void (*configure)(const ConfigureArguments&);
  // Writes a block of complex numbers, row by row.
  Rule (*entry)(const OracleKernel&, const OraclePoint& target, const OraclePoint& source, Meeting,
                double* block);
};

}  // namespace pairmat
