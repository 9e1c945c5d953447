// An approximate inverse M of A, from entries alone.
//
// The first points of a coarse-to-fine order, the landmarks, give a low-rank part P D⁻¹ Qᵀ of A
// without its shift. The rest, R, has sparse inverse factors, R⁻¹ ≈ Hᵀ E⁻¹ G, whose rows each come
// from a point's nearest earlier neighbours. With V = G P and W = H Q, Woodbury's formula gives
//
//     M = Hᵀ (E⁻¹ - E⁻¹ V C⁻¹ Wᵀ E⁻¹) G,        C = D + Wᵀ E⁻¹ V.
#pragma once

#include "plugin/method.hpp"
#include "plugin/pulse.hpp"
#include "plugin/solve/elimination.hpp"
#include "plugin/solve/ordering.hpp"

namespace pairmat::solving {

// In points.
struct InverseSize {
  int neighbours = 0;
  int landmarks = 0;

  bool operator==(const InverseSize&) const = default;
};

// It never changes, so any number of queues may apply it at once.
struct ApproximateInverse {
  Device* device = nullptr;
  int points = 0;
  int components = 1;
  int landmarks = 0;
  bool is_complex = false;
  bool symmetric = false;
  Buffer order;
  Neighbourhoods pattern;
  TwoSides factors;       // G and H
  Buffer inverse_pivots;  // E⁻¹
  TwoSides whitened;      // V and W
  Eliminated core;        // C⁻¹
  double seconds = 0;

  Index rows() const { return Index{points} * components; }
  InverseSize size() const { return {pattern.width - 1, landmarks}; }
  std::size_t bytes() const;
};

// By its modulus.
double least_shift(const Problem& problem);

Launcher factor_launcher(Device& device, Queue& queue, bool complex);

// With `definite`, D and E give way to their moduli. There are fewer landmarks than asked for where
// eliminating them would be unstable, or leave more than it takes.
ApproximateInverse build_inverse(const Problem& problem, Method& method, Device& device,
                                 Queue& queue, InverseSize size, bool definite, Pulse& pulse);

}  // namespace pairmat::solving
