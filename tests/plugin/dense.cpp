#include "tests/plugin/dense.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

namespace pairmat::test {
namespace {

// With every bit set, a float or a double is NaN.
constexpr std::byte kGap{0xff};

Index scalar_bytes(int type) {
  return type == PAIRMAT_COMPLEX128 ? 16 : type == PAIRMAT_FLOAT32 ? 4 : 8;
}

bool is_single(int type) { return type == PAIRMAT_FLOAT32 || type == PAIRMAT_COMPLEX64; }

}  // namespace

Dense::Dense(Index height, Index width, Number value)
    : rows(height), columns(width), values(height * width, value) {}

Dense::Dense(Index height, Index width, const std::function<Number(Index, Index)>& entry)
    : Dense(height, width) {
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < columns; ++j) (*this)(i, j) = entry(i, j);
  }
}

Dense Dense::column(const std::vector<double>& values) {
  return {std::ssize(values), 1, [&](Index i, Index) { return values[i]; }};
}

Dense Dense::random(Index height, Index width, bool complex, unsigned seed) {
  std::mt19937 bits(seed);
  const auto next = [&] { return static_cast<double>(bits() % 2049) / 1024 - 1; };
  return {height, width, [&](Index, Index) { return Number{next(), complex ? next() : 0}; }};
}

bool Dense::is_complex() const {
  return std::ranges::any_of(values, [](Number z) { return z.imag() != 0; });
}

double Dense::norm() const {
  double sum = 0;
  for (const Number z : values) sum += std::norm(z);
  return std::sqrt(sum);
}

Dense Dense::under(pairmat_operation operation) const {
  if (operation == PAIRMAT_NO_TRANSPOSE) return *this;
  return {columns, rows, [&](Index i, Index j) {
            return operation == PAIRMAT_ADJOINT ? std::conj((*this)(j, i)) : (*this)(j, i);
          }};
}

Array Dense::array() const {
  if (is_complex()) return {std::vector(values), columns};
  std::vector<double> real;
  for (const Number z : values) real.push_back(z.real());
  return {std::move(real), columns};
}

Dense operator*(const Dense& a, const Dense& b) {
  Dense product(a.rows, b.columns);
  for (Index i = 0; i < a.rows; ++i) {
    for (Index k = 0; k < a.columns; ++k) {
      for (Index j = 0; j < b.columns; ++j) product(i, j) += a(i, k) * b(k, j);
    }
  }
  return product;
}

Dense operator*(Number scale, const Dense& a) {
  return {a.rows, a.columns, [&](Index i, Index j) { return scale * a(i, j); }};
}

Dense operator+(const Dense& a, const Dense& b) {
  return {a.rows, a.columns, [&](Index i, Index j) { return a(i, j) + b(i, j); }};
}

Stored::Stored(const Dense& values, pairmat_scalar type, Layout layout)
    : shape_{nullptr, values.rows, values.columns, values.columns, 1, type, PAIRMAT_HOST} {
  if (layout == Layout::by_columns || layout == Layout::padded_columns) {
    shape_.row_stride = 1;
    shape_.column_stride = values.rows + (layout == Layout::padded_columns ? 3 : 0);
  } else if (layout != Layout::by_rows) {
    shape_.row_stride = 2 * values.columns + 1;
    shape_.column_stride = 2;
  }
  const Index span = std::max<Index>(values.rows - 1, 0) * shape_.row_stride +
                     (values.columns - 1) * shape_.column_stride;
  // A gap at each end catches overruns, and leaves the data aligned to one scalar only.
  bytes.assign((span + 3) * scalar_bytes(type), kGap);
  first_ = 1;
  if (layout == Layout::reversed) {
    first_ += span;
    shape_.row_stride *= -1;
    shape_.column_stride *= -1;
  }
  write(values);
}

Index Stored::offset(Index i, Index j) const {
  return (first_ + i * shape_.row_stride + j * shape_.column_stride) * scalar_bytes(shape_.type);
}

Output Stored::view_of(void* copy, pairmat_memory memory) const {
  pairmat_array array = shape_;
  array.data = static_cast<std::byte*>(copy) + offset(0, 0);
  array.memory = memory;
  return Output(array);
}

void Stored::write(const Dense& values) {
  for (Index i = 0; i < values.rows; ++i) {
    for (Index j = 0; j < values.columns; ++j) {
      const Number wide = values(i, j);
      const std::complex<float> narrow(wide);
      const void* from = is_single(shape_.type) ? static_cast<const void*>(&narrow) : &wide;
      std::memcpy(&bytes[offset(i, j)], from, scalar_bytes(shape_.type));
    }
  }
}

Dense Stored::read() const {
  return {shape_.rows, shape_.columns, [&](Index i, Index j) {
            Number wide;
            std::complex<float> narrow;
            void* to = is_single(shape_.type) ? static_cast<void*>(&narrow) : &wide;
            std::memcpy(to, &bytes[offset(i, j)], scalar_bytes(shape_.type));
            return is_single(shape_.type) ? Number(narrow) : wide;
          }};
}

bool Stored::gaps_untouched() const {
  std::vector<std::byte> rest = bytes;
  for (Index i = 0; i < shape_.rows; ++i) {
    for (Index j = 0; j < shape_.columns; ++j) {
      std::fill_n(&rest[offset(i, j)], scalar_bytes(shape_.type), kGap);
    }
  }
  return std::ranges::count(rest, kGap) == std::ssize(rest);
}

}  // namespace pairmat::test
