// Typed views of the caller's memory, for the C++ wrapper.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "pairmat/pairmat.h"

namespace pairmat {

template <class T>
constexpr pairmat_scalar scalar_type() {
  if constexpr (std::is_same_v<T, double>) {
    return PAIRMAT_FLOAT64;
  } else if constexpr (std::is_same_v<T, float>) {
    return PAIRMAT_FLOAT32;
  } else if constexpr (std::is_same_v<T, std::complex<double>>) {
    return PAIRMAT_COMPLEX128;
  } else {
    static_assert(std::is_same_v<T, std::complex<float>>, "use float, double or their complex");
    return PAIRMAT_COMPLEX64;
  }
}

// An input. It views what the caller keeps, and owns a number or a temporary vector.
class Array {
 public:
  Array() = default;
  Array(const pairmat_array& array) : array_(array) {}
  Array(double value) : Array(std::vector<double>{value}) {}
  Array(std::complex<double> value) : Array(std::vector<std::complex<double>>{value}) {}

  template <class T>
  Array(const T* data, std::int64_t rows, std::int64_t columns, std::int64_t row_stride,
        std::int64_t column_stride, pairmat_memory memory = PAIRMAT_HOST)
      : array_{data, rows, columns, row_stride, column_stride, scalar_type<T>(), memory} {}

  // Row by row.
  template <class T>
  Array(const T* data, std::int64_t rows, std::int64_t columns = 1,
        pairmat_memory memory = PAIRMAT_HOST)
      : Array(data, rows, columns, columns, 1, memory) {}

  template <class T>
  Array(const std::vector<T>& values, std::int64_t columns = 1)
      : Array(values.data(), whole_rows(values.size(), columns), columns) {}

  template <class T>
  Array(std::vector<T>&& values, std::int64_t columns = 1) {
    auto owned = std::make_shared<const std::vector<T>>(std::move(values));
    array_ = Array(*owned, columns).array_;
    owned_ = std::move(owned);
  }

  const pairmat_array& c_array() const { return array_; }
  std::int64_t rows() const { return array_.rows; }
  std::int64_t columns() const { return array_.columns; }
  bool present() const { return array_.columns != 0; }

 private:
  static std::int64_t whole_rows(std::size_t size, std::int64_t columns) {
    const auto count = static_cast<std::int64_t>(size);
    if (columns <= 0 || count % columns != 0) {
      throw std::invalid_argument("the vector's size is not a multiple of the number of columns");
    }
    return count / columns;
  }

  pairmat_array array_{};
  std::shared_ptr<const void> owned_;
};

// A view that is written to, so it cannot be made from constants or temporaries.
class Output : public Array {
 public:
  explicit Output(const pairmat_array& array) : Array(array) {}

  template <class T>
  Output(T* data, std::int64_t rows, std::int64_t columns, std::int64_t row_stride,
         std::int64_t column_stride, pairmat_memory memory = PAIRMAT_HOST)
      : Array(data, rows, columns, row_stride, column_stride, memory) {
    static_assert(!std::is_const_v<T>, "an output must be writable");
  }

  template <class T>
  Output(T* data, std::int64_t rows, std::int64_t columns = 1, pairmat_memory memory = PAIRMAT_HOST)
      : Output(data, rows, columns, columns, 1, memory) {}

  template <class T>
  Output(std::vector<T>& values, std::int64_t columns = 1) : Array(values, columns) {}
};

}  // namespace pairmat
