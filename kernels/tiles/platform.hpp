// What differs between the devices outside the tile loops: atomics, and how compiled code shows its
// functions and records to the host.
#pragma once

#include "tiles/arguments.hpp"

namespace pairmat {

// A maximum is the same in any order, so this keeps results reproducible.
template <class Integer>
void raise_to(Integer* shared, Integer value) {
#ifdef __CUDACC_RTC__
  if (*static_cast<volatile Integer*>(shared) < value) atomicMax(shared, value);
#else
  Integer seen = __atomic_load_n(shared, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(shared, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
#endif
}

// So is a sum of whole numbers.
inline void add_to(Index* shared, Index value) {
  if (value == 0) return;
#ifdef __CUDACC_RTC__
  atomicAdd(reinterpret_cast<unsigned long long*>(shared), static_cast<unsigned long long>(value));
#else
  __atomic_fetch_add(shared, value, __ATOMIC_RELAXED);
#endif
}

// Subnormal floats count as zero in the tile loops. On the CPU one costs a hundred cycles, and
// Gaussian tails are full of them. The caller restores the thread's mode; a GPU's is compiled in.
inline void flush_subnormals() {
#if defined(__x86_64__) && !defined(__CUDACC_RTC__)
  constexpr unsigned kFlushToZero = 0x8000;
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | kFlushToZero);
#endif
}

}  // namespace pairmat

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#ifdef __CUDACC_RTC__

#define PAIRMAT_OUT_OF_LINE __noinline__
#define PAIRMAT_RECORD extern "C" __device__ const
#define PAIRMAT_STAGE(Owner, name, Arguments)                                                    \
  extern "C" __global__ void name(const __grid_constant__ Arguments a, Index begin, Index end) { \
    const Index index = begin + Index{blockIdx.x} * blockDim.x + threadIdx.x;                    \
    if (index < end) Owner::name(a, index);                                                      \
  }
#define PAIRMAT_GPU_TILES(Type, blocks)                                                        \
  using Tiles = Type;                                                                          \
  PAIRMAT_RECORD LaunchRecord launch_record{.threads = Tiles::warps * kLanes,                  \
                                            .shared_bytes = Tiles::warps * Tiles::warp_bytes}; \
  extern "C" __global__ void __launch_bounds__(Tiles::warps* kLanes, blocks)                   \
      tiles(const __grid_constant__ Tiles::Arguments a, Index begin, Index end) {              \
    Tiles::run(a, begin, end);                                                                 \
  }

#else

#define PAIRMAT_OUT_OF_LINE __attribute__((noinline))
#define PAIRMAT_EXPORT extern "C" __attribute__((visibility("default")))
#define PAIRMAT_RECORD PAIRMAT_EXPORT const
#define PAIRMAT_STAGE(Owner, name, Arguments)                       \
  PAIRMAT_EXPORT void name(const void* a, Index begin, Index end) { \
    for (Index index = begin; index < end; ++index) {               \
      Owner::name(*static_cast<const Arguments*>(a), index);        \
    }                                                               \
  }

#endif
// NOLINTEND(bugprone-macro-parentheses)
