// An approximate inverse M = U⁻¹ D⁻¹ L⁻¹ of A, from entries alone. The first points of a
// coarse-to-fine order, the landmarks, are eliminated exactly. What that leaves has sparse inverse
// factors, whose rows each come from a point's nearest earlier neighbours.
#pragma once

#include "plugin/method.hpp"
#include "plugin/solve/ordering.hpp"
#include "plugin/solve/pulse.hpp"

namespace pairmat::solving {

// In points.
struct InverseSize {
  int neighbours = 0;
  int landmarks = 0;

  bool operator==(const InverseSize&) const = default;
};

// Of A's rows and of its columns. For a symmetric A they are one buffer.
using TwoSides = std::array<Buffer, 2>;

struct Landmarks {
  int points = 0;
  int depth = 0;  // The tall matrices' columns in use,
  int pitch = 0;  // and in all.
  TwoSides tall;
  Buffer inverse_pivots;
};

// It never changes, so any number of queues may apply it at once.
struct ApproximateInverse {
  Device* device = nullptr;
  int points = 0;
  int components = 1;
  bool is_complex = false;
  bool symmetric = false;
  Buffer order;
  Landmarks landmarks;
  Neighbourhoods pattern;
  TwoSides factors;
  Buffer inverse_pivots;
  double seconds = 0;

  Index rows() const { return Index{points} * components; }
  InverseSize size() const { return {pattern.width - 1, landmarks.points}; }
  std::size_t bytes() const;
};

// What the steps of building one share.
struct Workshop {
  const Problem& problem;
  Method& method;
  const Launcher& launch;
  const Ordering& ordering;
  Pulse& pulse;

  // Sets a stack to A's entries.
  void fill(const Groups& groups, const Strided& stack) const;
  // Takes the landmarks' part out of it.
  void deflate(const Groups& groups, const Strided& stack, const Landmarks& landmarks) const;
};

Launcher factor_launcher(Device& device, Queue& queue, bool complex);

// Stops early where elimination without pivoting would be unstable.
Landmarks eliminate_landmarks(const Workshop& shop, int wanted);

ApproximateInverse build_inverse(const Problem& problem, Method& method, Device& device,
                                 Queue& queue, InverseSize size, Pulse& pulse);

}  // namespace pairmat::solving
