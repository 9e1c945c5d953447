// CUB's sort and scan, which only nvcc can compile. They run on the current context, and like CUB's
// own calls they only say how much scratch they need if they are given none.
#pragma once

#include <cuda.h>

#include <cstddef>

namespace pairmat {

// Each returns null, or the message of an error.
const char* sort_pairs(void* scratch, std::size_t& bytes, const unsigned long* keys,
                       unsigned long* sorted_keys, const int* values, int* sorted_values, int count,
                       int bits, CUstream stream);
const char* exclusive_sum(void* scratch, std::size_t& bytes, long* values, long count,
                          CUstream stream);

}  // namespace pairmat
