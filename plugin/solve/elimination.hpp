// Gaussian elimination without pivoting, a panel of columns at a time. Only the square of a panel's
// own pivots comes to the host.
#pragma once

#include <array>
#include <functional>

#include "plugin/devices/launcher.hpp"

namespace pairmat::solving {

// Of a matrix's rows and of its columns. For a symmetric one they are the same buffer.
using TwoSides = std::array<Buffer, 2>;

// What has been eliminated is tall[0] * D⁻¹ * tall[1]ᵀ. After an inversion, the matrix's inverse
// is.
struct Eliminated {
  int depth = 0;  // The tall matrices' columns in use,
  int pitch = 0;  // and in all.
  TwoSides tall;
  Buffer inverse_pivots;
  std::vector<Complex<double>> pivots;  // With 1 for a column of padding.
};

// Takes what has been eliminated out of a stack of the matrix's entries.
void deflate(const Launcher& launch, const Groups& groups, const Strided& stack,
             const Eliminated& eliminated, int components);

// Pivots are made heavier, so that elimination leaves a little of their rows and columns.
struct Slack {
  double of_diagonal = 0;
  double of_pivot = 0;  // As far as that is above the next.
  double unneeded = 0;
};

class Elimination {
 public:
  struct Form {
    Groups all;  // One group, with every point as a row.
    int components;
    bool symmetric;
    // It will take every column in turn, and keep the inverse. Otherwise a panel is declined if it
    // is far from definite.
    bool inverts;
    Slack slack;
  };
  // Sets a stack to a group's entries. Side 0 has every point as a row, and side 1 as a column.
  using Fill = std::function<void(int side, const Groups& groups, const Strided& stack)>;

  Elimination(const Launcher& launch, const Form& form, int panels);

  // `points` is a list on the device.
  bool add_panel(const int* points, int count, const Fill& fill);
  // Takes the latest panel back if what is left among these other points is larger than they began.
  bool confirm_panel(const int* points, int count, const Fill& fill);
  // Waits for the device.
  const Eliminated& result() const;

 private:
  Strided stack(int side) const;

  const Launcher& launch_;
  Form form_;
  int sides_;
  Index rows_;
  Buffer square_;
  TwoSides panels_;
  Eliminated done_;
};

// To the device, as the launcher's kind of numbers.
void send(const Launcher& launch, void* to, const std::vector<Complex<double>>& entries);

}  // namespace pairmat::solving
