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
    while (!a.tree.boxes[id].leaf) {
      const int* child = a.tree.children + (Index{id} << D);
      while (*child < 0 || a.tree.boxes[*child].points[a.side].end <= row) ++child;
      id = *child;
    }
    a.marks[id] = true;
  }

  // An index is a number of the fields. The signs are the top bit of a multiplicative hash.
  static void fill(const FillArguments& a, Index index) {
    const Index point = index % a.points.stride;
    a.packed[index] = 0;
    if (point >= a.points.count) return;
    const Index row =
        Index{a.points.order[point]} * a.components + index / a.points.stride % a.components;
    const Complex<double> weight = scaled(a.weights, row, 1 / a.largest_weight);
    const double size = sqrt(Number<double>(weight.re * weight.re + weight.im * weight.im)).raw;
    Key hash = (static_cast<Key>(index) + 1) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ hash >> 32) * 0x94d049bb133111eb;
    a.packed[index] = a.signs && hash >> 63 != 0 ? -size : size;
  }

  // An index is a sampled row of a field.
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
};

}  // namespace pairmat
