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
  Index total(int count) const { return firsts_[count + 1] - firsts_[count]; }
  void run_far_field(const PassVectors& vectors, const bool* wanted, Pacer& pacer) const;
  void run_near_field(const PassVectors& vectors, const bool* wanted, Pacer& pacer) const;

  const Setting& setting_;
  const Tree& tree_;
  PassKind kind_;
  const KernelInstance& clear_kernel_;
  const Sides& sides_;
  ListLoop masked_;
  ListLoop clear_;
  std::optional<ListLoop> mirrored_;
  std::shared_ptr<const LoadedProgram> translation_program_;
  Function translate_;
  Workspace workspace_;
  Translations translations_;
  DeviceStore store_;
  ListingArguments lists_{};
  Index firsts_[kCounts + 1] = {};  // Where the places of each kind of count begin.
  void* echoed_ = nullptr;
};

// Boxes whose points come within this many widths are summed in double precision.
double close_margin(const Problem& problem, bool single);

}  // namespace pairmat
