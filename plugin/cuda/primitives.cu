#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "plugin/cuda/primitives.hpp"

namespace pairmat {
namespace {

const char* message(cudaError_t error) {
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

}  // namespace

const char* sort_pairs(void* scratch, std::size_t& bytes, const unsigned long* keys,
                       unsigned long* sorted_keys, const int* values, int* sorted_values, int count,
                       int bits, CUstream stream) {
  return message(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted_keys, values,
                                                 sorted_values, count, 0, bits, stream));
}

const char* exclusive_sum(void* scratch, std::size_t& bytes, long* values, long count,
                          CUstream stream) {
  return message(cub::DeviceScan::ExclusiveSum(scratch, bytes, values, count, stream));
}

}  // namespace pairmat
