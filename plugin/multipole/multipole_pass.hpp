// The multipole method's far field: lists into the proxies, translations, and lists out of them.
#pragma once

#include "plugin/multipole/translations.hpp"

namespace pairmat {

class MultipolePass final : public Pass {
 public:
  MultipolePass(const Setting& setting, const Tree& tree, const FarField& field,
                const PassKind& kind, const KernelInstance* in_single);

  double multiply_adds() const { return translations_.multiply_adds; }
  std::size_t bytes() const override;

 private:
  void run_far_field(const Run& run) const override;
  Index far_items() const override;

  std::shared_ptr<const LoadedProgram> program_;
  Function translate_;
  Workspace workspace_;
  Translations translations_;
};

}  // namespace pairmat
