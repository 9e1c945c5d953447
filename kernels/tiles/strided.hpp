// Reads and writes arrays whose scalar type is known only at run time.
#pragma once

#include "pairmat/kernel/complex.hpp"
#include "tiles/arguments.hpp"

namespace pairmat {

inline Complex<double> load(const Strided& array, Index row, Index column = 0) {
  const Index at = row * array.row_stride + column * array.column_stride;
  const auto* doubles = static_cast<const double*>(array.data);
  const auto* floats = static_cast<const float*>(array.data);
  if (array.type == ScalarType::float64) return doubles[at];
  if (array.type == ScalarType::float32) return floats[at];
  if (array.type == ScalarType::complex128) return {doubles[2 * at], doubles[2 * at + 1]};
  return {floats[2 * at], floats[2 * at + 1]};
}

inline void store(const Strided& array, Index row, Index column, Complex<double> value) {
  const Index at = row * array.row_stride + column * array.column_stride;
  auto* doubles = static_cast<double*>(array.data);
  auto* floats = static_cast<float*>(array.data);
  if (array.type == ScalarType::float64) {
    doubles[at] = value.re;
  } else if (array.type == ScalarType::float32) {
    floats[at] = static_cast<float>(value.re);
  } else if (array.type == ScalarType::complex128) {
    doubles[2 * at] = value.re;
    doubles[2 * at + 1] = value.im;
  } else {
    floats[2 * at] = static_cast<float>(value.re);
    floats[2 * at + 1] = static_cast<float>(value.im);
  }
}

// A real scale leaves an infinite value infinite, where 0 * infinity would make it NaN.
inline Complex<double> times(Complex<double> scale, Complex<double> value) {
  return scale.im == 0 ? scale.re * value : scale * value;
}

// An absent scale is 1.
inline Complex<double> scaled(const Strided& scale, Index row, Complex<double> value) {
  return scale.data == nullptr ? value : times(load(scale, row), value);
}

// The first entry of a row of the correction whose column is at least `column`.
inline Index first_entry_from(const SparseRows& sparse, int row, int column) {
  Index low = sparse.offsets[row];
  Index high = sparse.offsets[row + 1];
  while (low < high) {
    const Index middle = (low + high) / 2;
    if (sparse.columns[middle] < column) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// -1 if the correction has no such entry.
inline Index find_entry(const SparseRows& sparse, int row, int column) {
  if (sparse.offsets == nullptr) return -1;
  const Index entry = first_entry_from(sparse, row, column);
  return entry < sparse.offsets[row + 1] && sparse.columns[entry] == column ? entry : -1;
}

}  // namespace pairmat
