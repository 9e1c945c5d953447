// Where a box of numbers goes in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/array.hpp"

namespace pairmat::data {

struct Window {
  struct Axis {
    std::int64_t first;  // The box starts at this index of its source.
    std::int64_t count;
    std::int64_t stride;  // In reals.
  };

  std::byte* data;  // The box's first number.
  Scalar scalar;
  std::vector<Axis> axes;

  static Window whole(const Array& array);

  Shape shape() const;

  // The part of the box between two indices of the source. It may be empty.
  Window part(std::size_t axis, std::int64_t first, std::int64_t end) const;

  // The same box of an array that holds the whole source.
  Window in(const Array& source) const;

  // The same box, placed in an array of the box's own shape.
  Window onto(const Array& array) const;

  bool is_contiguous() const;
};

// The boxes have one shape. A real source leaves the imaginary parts alone.
void copy(const Window& from, const Window& to);

}  // namespace pairmat::data
