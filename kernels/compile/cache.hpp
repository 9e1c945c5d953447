// The disk cache of compiled code, and of other things that are slow to work out.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "kernels/compile/compiler.hpp"

namespace pairmat {

// A missing, damaged or unwritable entry costs a compile and nothing else.
Compiled compile_cached(const Compiler& compiler, const Source& source);

// Likewise for bytes that follow from the key. Since each parameter value has its own, the oldest
// are deleted to keep them all under 4 GB.
std::string cached_numbers(const std::string& key, const std::function<std::string()>& work_out);

// Empty if the environment names no home for it.
std::string cache_directory();

// How often this process has run a compiler.
std::int64_t compilation_count();

}  // namespace pairmat
