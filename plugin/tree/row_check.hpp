// Compares a pass with exact sums on a few hundred rows, spread evenly along the tree's order.
// The rows are those of left * K * weights, with each diagonal over its largest size.
#pragma once

#include "plugin/tree/pass.hpp"

namespace pairmat {

// For each field of the output, a number for each sampled row.
using SampledRows = std::vector<double>;

double norm_of(const double* values, Index count);

class RowCheck {
 public:
  RowCheck(const Setting& setting, const Tree& tree, const PassKind& kind, const RowSample& sample);
  RowCheck(const Setting& setting, const Tree& tree, const PassKind& kind)
      : RowCheck(setting, tree, kind, tree.sample(kind.row_side())) {}

  // The boxes with sampled rows.
  const bool* marks() const { return marks_.as<bool>(); }

  // With a constant plus a multiple of random signs.
  void fill(const PassVectors& vectors, double constant, double signs) const;
  // With random signs that go by the input's order, and so are the same in every tree.
  void fill_by_input(const PassVectors& vectors) const;
  SampledRows exact_rows(const PassVectors& vectors) const;

  // The root mean square of a product with signs. A few huge rows are left out: they would make
  // the sample look larger than the whole, and so loosen the tolerance.
  double typical_row(const SampledRows& with_signs) const;

  // Of the totals, as the tolerance defines it, for the worst of the packed vectors.
  double error(const PassVectors& vectors, const Packing& packing, const SampledRows& exact,
               double typical_row) const;

  // Of a product with the signs of `fill_by_input`, field by field and in the input's order.
  std::vector<double> all_rows(const Pass& pass) const;

 private:
  Sizes sizes_of(int side) const;
  std::vector<double> fetch(Index count) const;
  SampledRows fetch_rows() const;
  SampledRows rows_of(double* totals) const;
  std::vector<double> square_sums(const PassVectors& vectors) const;

  const Setting& setting_;
  const Tree& tree_;
  PassKind kind_;
  const Sides& sides_;
  ListLoop loop_;
  DeviceStore store_;
  RowSample sample_;
  Buffer marks_;
  int pieces_ = 0;
  Index task_count_ = 0;
  int output_fields_;
  const Task* tasks_ = nullptr;
  const Span* spans_ = nullptr;
  double* partial_ = nullptr;
  double* results_ = nullptr;
};

}  // namespace pairmat
