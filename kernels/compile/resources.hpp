// What a compiled GPU function needs, read from the compiler's log and the PTX.
#pragma once

#include <string_view>

#include "kernels/compile/compiler.hpp"

namespace pairmat {

struct Resources {
  int registers = 0;
  int stack_bytes = 0;
  int spill_bytes = 0;
  int static_shared_bytes = 0;
};

// Of a program with one entry function.
Resources resources_of(const Compiled& compiled);

struct Arithmetic {
  int in_single = 0;
  int in_double = 0;
};

// The floating-point instructions in the PTX function whose name contains `name`.
Arithmetic arithmetic_in(const Compiled& compiled, std::string_view name);

}  // namespace pairmat
