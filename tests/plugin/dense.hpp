// Plain dense matrices: the independent side of every comparison.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "pairmat/array.hpp"

namespace pairmat::test {

using Index = std::int64_t;
using Number = std::complex<double>;

struct Dense {
  Dense(Index height, Index width, Number value = 0);
  Dense(Index height, Index width, const std::function<Number(Index, Index)>& entry);
  static Dense column(const std::vector<double>& values);
  // Entries in [-1, 1] that single precision holds exactly.
  static Dense random(Index height, Index width, bool complex, unsigned seed = 1);

  Number& operator()(Index i, Index j = 0) { return values[i * columns + j]; }
  Number operator()(Index i, Index j = 0) const { return values[i * columns + j]; }
  bool operator==(const Dense&) const = default;

  bool is_complex() const;
  double norm() const;
  Dense under(pairmat_operation operation) const;
  // An owning copy, real if it can be.
  Array array() const;

  Index rows;
  Index columns;
  std::vector<Number> values;
};

Dense operator*(const Dense& a, const Dense& b);
Dense operator*(Number scale, const Dense& a);
Dense operator+(const Dense& a, const Dense& b);

enum class Layout : std::uint8_t { by_rows, by_columns, padded_rows, padded_columns, reversed };
inline constexpr Layout kLayouts[] = {Layout::by_rows, Layout::by_columns, Layout::padded_rows,
                                      Layout::padded_columns, Layout::reversed};

// A matrix as a host might hold it. The gaps are NaN, so reading one spoils the result.
class Stored {
 public:
  Stored(const Dense& values, pairmat_scalar type, Layout layout = Layout::by_rows);

  Output view() { return view_of(bytes.data(), PAIRMAT_HOST); }
  // The same view of a copy of the bytes.
  Output view_of(void* copy, pairmat_memory memory) const;
  Dense read() const;
  bool gaps_untouched() const;

  std::vector<std::byte> bytes;

 private:
  Index offset(Index i, Index j) const;
  void write(const Dense& values);

  pairmat_array shape_;
  Index first_ = 0;
};

}  // namespace pairmat::test
