// A warp's lanes and its share of shared memory.
#pragma once

#include "pairmat/kernel/vector.hpp"
#include "tiles/arguments.hpp"

namespace pairmat {

inline constexpr int kLanes = 32;
inline constexpr unsigned kAllLanes = 0xffffffffU;

inline int lane_index() { return static_cast<int>(threadIdx.x % kLanes); }

// Through a shuffle, so that the compiler knows that the warp agrees on it.
inline int warp_index() { return __shfl_sync(kAllLanes, threadIdx.x / kLanes, 0); }

inline char* block_memory() {
  extern __shared__ int4 dynamic_memory[];
  return reinterpret_cast<char*>(dynamic_memory);
}

// The host's arguments, cut off after the kernel object with which they end.
template <class Whole, class Kernel>
struct UsedArguments {
  alignas(16) char bytes[sizeof(Whole) - kMostKernelBytes + sizeof(Kernel)];
};

// For an address that only this lane adds to, so the order is fixed. The atomic just spares a load.
inline void add_in_order(float* sum, float term) {
  asm volatile("red.global.add.f32 [%0], %1;" ::"l"(sum), "f"(term));
}
inline void add_in_order(double* sum, double term) {
  asm volatile("red.global.add.f64 [%0], %1;" ::"l"(sum), "d"(term));
}

// Hides how a global address came about. The compiler would otherwise keep every address that is
// derived from it in registers, or work each one out from the start.
template <class T>
T* settled(T* address) {
  asm volatile("" : "+l"(address));
  return address;
}

// What one instruction loads.
template <class F>
struct alignas(16) Packet {
  static constexpr int size = 16 / sizeof(F);
  F values[size];
};

// Numbers that are read once pass by the first-level cache.
enum class Reuse : unsigned char { soon, none };

// N numbers from a 16-byte boundary in global memory, in packets `Step` apart.
template <int N, int Step = 1, Reuse Use = Reuse::soon, class F>
Vector<F, N> load_packets(const F* values) {
  constexpr int size = Packet<F>::size;
  const auto packets = make_vector<N / size>([&](int k) {
    const int4* address = reinterpret_cast<const int4*>(values) + k * Step;
    const int4 bits = Use == Reuse::none ? __ldcg(address) : __ldg(address);
    Packet<F> packet;
    memcpy(&packet, &bits, sizeof packet);
    return packet;
  });
  return make_vector<N>([&](int k) { return packets[k / size].values[k % size]; });
}

template <class T, int M, int N>
Vector<T, M + N> joined(const Vector<T, M>& first, const Vector<T, N>& second) {
  return make_vector<M + N>([&](int k) { return k < M ? first[k] : second[k - M]; });
}

template <int First, int Count, class T, int N>
Vector<T, Count> slice(const Vector<T, N>& whole) {
  return make_vector<Count>([&](int k) { return whole[First + k]; });
}

// Records of N numbers in shared memory, laid out so that neighbouring places never conflict.
template <class Real, int N, int Places>
struct Shelf {
  using F = typename Real::Float;
  static constexpr int kSize = Packet<F>::size;
  static constexpr int kPackets = N / kSize;
  static constexpr int bytes = N * Places * sizeof(F);

  char* memory;

  void put(int place, const Vector<Real, N>& record) const {
    PAIRMAT_UNROLL
    for (int k = 0; k < kPackets; ++k) {
      Packet<F> packet;
      PAIRMAT_UNROLL
      for (int m = 0; m < kSize; ++m) packet.values[m] = record[k * kSize + m].raw;
      reinterpret_cast<Packet<F>*>(memory)[k * Places + place] = packet;
    }
    PAIRMAT_UNROLL
    for (int k = kPackets * kSize; k < N; ++k) {
      reinterpret_cast<F*>(memory)[k * Places + place] = record[k].raw;
    }
  }

  Vector<Real, N> get(int place) const {
    Vector<Real, N> record;
    PAIRMAT_UNROLL
    for (int k = 0; k < kPackets; ++k) {
      const Packet<F> packet = reinterpret_cast<const Packet<F>*>(memory)[k * Places + place];
      PAIRMAT_UNROLL
      for (int m = 0; m < kSize; ++m) record[k * kSize + m] = packet.values[m];
    }
    PAIRMAT_UNROLL
    for (int k = kPackets * kSize; k < N; ++k) {
      record[k] = reinterpret_cast<const F*>(memory)[k * Places + place];
    }
    return record;
  }
};

}  // namespace pairmat
