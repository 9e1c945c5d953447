// Numbers that have not been read yet. Slicing, joining and transposing a field copies nothing:
// when it is read, each dataset goes straight to its place in the one array.
#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "data/array.hpp"
#include "data/window.hpp"

namespace pairmat::data {

// No side of an array that is read may be longer.
inline constexpr std::int64_t max_rows = 2'000'000'000;

struct Origin {
  std::string file;
  std::string path;
  bool operator==(const Origin&) const = default;
};

struct Field {
  std::string file;  // Empty for numbers from the command line.
  std::string name;
  Shape shape;
  Scalar scalar;
  std::vector<Origin> origins;  // Every dataset that it draws on.
  std::function<void(const Window&)> fill;
  bool is_constant = false;  // It holds one value or one row, which stands for every point.
  bool is_columns = false;   // It was put together from its columns, so its rows are known.
  bool from_matlab = false;

  std::size_t rank() const { return shape.size(); }
  std::int64_t rows() const { return shape.empty() ? 1 : shape.front(); }
  std::string label() const { return file.empty() ? name : file + ": " + name; }
  bool shares_origin_with(const Field& other) const;
};

// Refuses an array past the limit or larger than the machine's memory.
void check_size(const Shape& shape, Scalar scalar, const std::string& label);

Array read(const Field& field);
Array read_as_double(Field field);

// Refuses NaN and infinity, naming the row.
Array read_finite(const Field& field);

// Refuses anything but whole numbers from 0.
std::vector<std::int64_t> read_indices(const Field& field);

Field named(Field field, std::string name);
Field constant(std::complex<double> value);

// A field that `compute` makes whole, in double precision, from what `like` draws on.
Field computed(Field like, Shape shape, std::function<Array()> compute);

// These refuse a range that the field does not have.
Field narrowed(Field field, std::size_t axis, std::int64_t first, std::int64_t count);
Field picked(const Field& field, std::size_t axis, std::int64_t index);

// With a new axis, along which the values repeat.
Field repeated(Field field, std::size_t axis, std::int64_t count);

// With the axes in reverse order.
Field transposed(Field field);

// (N, 1) and (1, N) become (N,).
Field squeezed(const Field& field);

// The same numbers in another shape.
Field reshaped(const Field& field, const Shape& shape);

// With the first `axes` axes merged into one.
Field flattened(const Field& field, std::size_t axes);

// With all axes after the first merged into one.
Field with_flat_rows(const Field& field);

// One after the other, along the first axis.
Field stacked(const std::vector<Field>& parts);

// Side by side, as (N, D). Constants fill a column.
Field side_by_side(const std::vector<Field>& columns);

// The (N, D) nodes of a grid, with the first coordinate running fastest.
Field grid_points(const std::vector<Field>& axes);

// `change` sees the reals of each box that is read, in double precision, and the box.
Field mapped(Field field, std::function<void(std::span<double>, const Window&)> change);
Field scaled(Field field, double factor, double offset = 0);

// Entry by entry, for real fields of one shape.
Field combined(const Field& a, const Field& b, std::function<double(double, double)> combine);

}  // namespace pairmat::data
