// One kind of product with K, from packed vectors to their totals: lists, translations, lists.
#pragma once

#include "plugin/exact/pacer.hpp"
#include "plugin/multipole/pass_vectors.hpp"
#include "plugin/multipole/translations.hpp"

namespace pairmat {

class Pass {
 public:
  // With a kernel in single precision, all but the close pairs are summed in it.
  Pass(const Setting& setting, const Tree& tree, const FarField& field, const PassKind& kind,
       const KernelInstance* in_single);

  // `wanted` marks the leaves whose rows are needed, or is null.
  void run(const PassVectors& vectors, const bool* wanted, const Progress& progress) const;

  double multiply_adds() const { return translations_.multiply_adds; }
  std::size_t bytes() const;

 private:
  void write_lists(bool single);
  ListArguments arguments_for(ListKind list, const PassVectors& vectors, const bool* wanted) const;
  Index tasks_in(ListKind list) const { return first_tasks_[list + 1] - first_tasks_[list]; }
  void run_far_field(const PassVectors& vectors, const bool* wanted, Pacer& pacer) const;
  void run_near_field(const PassVectors& vectors, const bool* wanted, Pacer& pacer) const;

  const Setting& setting_;
  const Tree& tree_;
  PassKind kind_;
  const KernelInstance& clear_kernel_;
  const Sides& sides_;
  ListLoop masked_;
  ListLoop clear_;
  std::shared_ptr<const LoadedProgram> translation_program_;
  Function translate_;
  Workspace workspace_;
  Translations translations_;
  DeviceStore store_;
  ListingArguments lists_{};
  Index first_tasks_[kLists + 1] = {};
};

// Boxes whose points come within this many widths are summed in double precision.
double close_margin(const Problem& problem, bool single);

}  // namespace pairmat
