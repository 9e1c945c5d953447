// A box's own basis, and the sketch that it is chosen from. Both sides compile this.
#pragma once

#include "tiles/team.hpp"
#include "tiles/tree/list_arguments.hpp"

namespace pairmat::skeleton {

// The candidates of a leaf are its points, and those of a parent its children's skeletons. Seen
// from afar, each candidate that is left out is a combination of those that are kept.
struct BoxBasis {
  const int* order;      // The candidates, with the kept ones first.
  const void* weights;   // A row for each component of those left out, and a column for the kept.
  const int* points;     // The kept ones, in the tree's order of points.
  const double* masses;  // For each, the squared norm of its weights on all the box's points.
  int candidates;
  int kept;
  int first;            // Its place among the skeletons of all boxes,
  int first_candidate;  // and that of its candidates, or among the points for a leaf.
};

inline constexpr int kHeldOut = 16;    // Columns of a sketch that only measure the error.
inline constexpr int kRowUnit = 16;    // A sketch's rows are padded to a multiple of this,
inline constexpr int kColumnUnit = 8;  // and its columns of this.

// One attempt at a box. Its sketch has a row for each component of each candidate. The columns are
// the held-out ones, the fitted ones, and room for the weights on each pivot. Each of the first two
// kinds is a sum over far points with random signs, scaled so that the error allowed is 1.
struct Trial {
  Index sketch;  // These five are where its parts begin in a batch.
  Index first_row;
  Index first_sample;
  Index first_task;
  int first_candidate;
  int box;
  int candidates;
  int pitch;
  int fitted;
  int most_pivots;
  double allowed;

  constexpr int sampled() const { return kHeldOut + fitted; }
};

struct Outcome {
  int pivots;
  int kept;
  bool accurate;
  bool rough;
};

// The arrays of a batch of trials.
struct Batch {
  const Trial* trials;
  Outcome* outcomes;
  int* points;  // These two are for each candidate,
  double* masses;
  double* urgency;  // and these three for each row.
  bool* chosen;
  int* pivots;
  void* sketches;
  int components;
};

// The numbers that the CPU takes side by side, where a GPU's thread takes one.
inline constexpr int kSideBySide = kOnGpu ? 1 : kRowUnit;

inline double squared_modulus(double x) { return x * x; }
inline double squared_modulus(Complex<double> z) { return z.re * z.re + z.im * z.im; }

}  // namespace pairmat::skeleton
