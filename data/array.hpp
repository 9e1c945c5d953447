// Numbers in memory, row by row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pairmat::data {

using Shape = std::vector<std::int64_t>;

// "(1000, 3)"
std::string to_string(const Shape& shape);

// The product of the sides, or the largest integer if that overflows.
std::int64_t count_of(const Shape& shape);

struct Scalar {
  bool single = false;
  bool complex = false;

  std::int64_t real_bytes() const { return single ? 4 : 8; }
  std::int64_t reals() const { return complex ? 2 : 1; }
};

// Copies share their numbers.
class Array {
 public:
  Array() = default;
  // The numbers start out undefined.
  explicit Array(Shape shape, Scalar scalar = {});

  bool present() const { return memory_ != nullptr; }
  const Shape& shape() const { return shape_; }
  Scalar scalar() const { return scalar_; }
  std::int64_t size() const { return count_of(shape_); }
  std::int64_t rows() const { return shape_.empty() ? 1 : shape_.front(); }
  std::int64_t width() const;

  std::byte* data() const { return memory_.get(); }
  std::string_view bytes() const;

  // Real and imaginary parts alternate. `Real` must be the array's precision.
  template <class Real = double>
  std::span<Real> reals() const {
    return {reinterpret_cast<Real*>(data()), static_cast<std::size_t>(size() * scalar_.reals())};
  }

  // One of reals(), in either precision.
  double operator[](std::int64_t index) const {
    return scalar_.single ? reinterpret_cast<const float*>(data())[index]
                          : reinterpret_cast<const double*>(data())[index];
  }

  Array reshaped(Shape shape) const;
  std::optional<std::int64_t> first_non_finite_row() const;

 private:
  Shape shape_;
  Scalar scalar_;
  std::shared_ptr<std::byte> memory_;
};

}  // namespace pairmat::data
