// The CPU's product of one panel with a few vectors, whose sums stay in registers.
#pragma once

#include "pairmat/kernel/vector.hpp"
#include "tiles/tree/translation.hpp"

namespace pairmat {

// `Bytes` is the width of a SIMD register. Those of 64 bytes come in 32s, and narrower ones in 16s.
template <class F, int Bytes>
struct PanelProduct {
  static constexpr int kLanes = Bytes / sizeof(F);
  static constexpr int kRegisters = kPanelRows / kLanes;
  static constexpr int kVectors = Bytes == 64 ? 8 : kRegisters <= 4 ? 12 / kRegisters : 1;

  // outputs[v] += panel * inputs[v]
  template <int N = kVectors>
  __attribute__((always_inline)) static void add(const Panel& panel, const F* const* inputs,
                                                 F* const* outputs, int count) {
    for (; count >= N; count -= N, inputs += N, outputs += N) add_all<N>(panel, inputs, outputs);
    if constexpr (N > 1) add<(N + 1) / 2>(panel, inputs, outputs, count);
  }

 private:
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias.
  typedef F Simd __attribute__((vector_size(Bytes), aligned(sizeof(F)), may_alias));

  template <int N>
  __attribute__((always_inline)) static void add_all(const Panel& panel, const F* const* inputs,
                                                     F* const* outputs) {
    Simd sums[N * kRegisters] = {};
    const auto* column = static_cast<const Simd*>(panel.numbers);
    for (Index k = 0; k < panel.depth; ++k, column += kRegisters) {
      PAIRMAT_UNROLL
      for (int e = 0; e < N * kRegisters; ++e) {
        sums[e] += column[e % kRegisters] * inputs[e / kRegisters][k];
      }
    }
    PAIRMAT_UNROLL
    for (int e = 0; e < N * kRegisters; ++e) {
      reinterpret_cast<Simd*>(outputs[e / kRegisters])[e % kRegisters] += sums[e];
    }
  }
};

}  // namespace pairmat
