// The disk cache of compiled code.
#pragma once

#include <cstdint>
#include <string>

#include "kernels/compile/compiler.hpp"

namespace pairmat {

// A missing, damaged or unwritable entry costs a compile and nothing else.
Compiled compile_cached(const Compiler& compiler, const Source& source);

// Empty if the environment names no home for it.
std::string cache_directory();

// How often this process has run a compiler.
std::int64_t compilation_count();

}  // namespace pairmat
