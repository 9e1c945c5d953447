// The small steps of checking a product on sampled rows.
#pragma once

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
  static void fill(const FieldArguments& a, Index index) {
    Key hash = (static_cast<Key>(index) + 1) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ hash >> 32) * 0x94d049bb133111eb;
    a.fields[index] = index % a.stride >= a.count ? 0 : a.signs && hash >> 63 != 0 ? -1 : 1;
  }

  // An index is a sampled row of a field.
  static void pick(const FieldArguments& a, Index index) {
    const Index row = a.sample.first + index % a.sample.count * a.sample.step;
    a.results[index] = a.fields[index / a.sample.count * a.stride + row];
  }

  // An index is one of `count` shares of a field.
  static void add_squares(const FieldArguments& a, Index index) {
    const double* field = a.fields + index / a.count * a.stride;
    double sum = 0;
    for (Index i = index % a.count; i < a.stride; i += a.count) sum += field[i] * field[i];
    a.results[index] = sum;
  }
};

}  // namespace pairmat
