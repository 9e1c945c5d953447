// The small steps of checking a product on sampled rows.
#pragma once

#include "pairmat/kernel/library_maths.hpp"
#include "tiles/strided.hpp"
#include "tiles/tree/arguments.hpp"

namespace pairmat {

template <int D>
struct CheckStages {
  // An index is a sampled row.
  static void mark(const MarkArguments& a, Index index) {
    const Index row = a.sample.first + index * a.sample.step;
    int id = 0;
    for (a.marks[id] = true; !a.tree.boxes[id].leaf; a.marks[id] = true) {
      const int* child = a.tree.children + (Index{id} << D);
      while (*child < 0 || a.tree.boxes[*child].points[a.side].end <= row) ++child;
      id = *child;
    }
  }

  // An index is a number of the fields.
  static void fill(const FillArguments& a, Index index) {
    const PointArrays& points = a.weights.points;
    const Index point = index % points.stride;
    a.packed[index] = 0;
    if (point >= points.count) return;
    const double size = size_at(a.weights, point, index / points.stride);
    const Index seed = a.by_input ? index - point + points.order[point] : index;
    const Key hash = scrambled((static_cast<Key>(seed) + 1) * kGoldenKey);
    a.packed[index] = size * (a.constant + (hash >> 63 != 0 ? -a.signs : a.signs));
  }

  // An index is a row of a field.
  static void unsort(const UnsortArguments& a, Index index) {
    const PointArrays& points = a.left.points;
    const Index point = index % points.count;
    const Index field = index / points.count;
    const Index at = field * points.stride + point;
    a.rows[index - point + points.order[point]] =
        (a.near[at] + a.far[at]) * size_at(a.left, point, field);
  }

  // An index is a sampled row of a field, here and in the next stage.
  static void weigh(const WeighArguments& a, Index index) {
    const Index row = a.sample.first + index % a.sample.count * a.sample.step;
    a.rows[index] *= size_at(a.left, row, index / a.sample.count);
  }

  static void pick(const FieldArguments& a, Index index) {
    const Index row = a.sample.first + index % a.sample.count * a.sample.step;
    a.results[index] = a.fields[index / a.sample.count * a.stride + row];
  }

  // An index is one of the sample's count of shares of a field.
  static void add_squares(const FieldArguments& a, Index index) {
    const double* field = a.fields + index / a.sample.count * a.stride;
    double sum = 0;
    for (Index i = index % a.sample.count; i < a.stride; i += a.sample.count)
      sum += field[i] * field[i];
    a.results[index] = sum;
  }

 private:
  static double size_at(const Sizes& sizes, Index point, Index field) {
    if (sizes.diagonal.data == nullptr) return 1;
    const Index row =
        Index{sizes.points.order[point]} * sizes.components + field % sizes.components;
    const Complex<double> value = scaled(sizes.diagonal, row, 1 / sizes.largest);
    return sqrt(Number<double>(value.re * value.re + value.im * value.im)).raw;
  }
};

}  // namespace pairmat
