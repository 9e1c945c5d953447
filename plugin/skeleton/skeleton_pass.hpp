// The skeleton method's far field: up to the skeletons, across by the tile loops, and down again.
#pragma once

#include "plugin/skeleton/bases.hpp"
#include "plugin/tree/pass.hpp"
#include "tiles/skeleton/interpolation_stages.hpp"

namespace pairmat::skeleton {

class SkeletonPass final : public Pass {
 public:
  // For a symmetric kernel, the rows and the columns have the same bases.
  SkeletonPass(const Setting& setting, const Tree& tree, const PassKind& kind, const Bases& rows,
               const Bases& columns, BlockStore* blocks);

  std::size_t bytes() const override { return Pass::bytes() + numbers_.bytes; }

 private:
  void run_far_field(const Run& run) const override;
  Index far_items() const override { return 0; }

  const Bases& rows_;
  const Bases& columns_;
  Launcher launch_;
  Buffer numbers_;  // For each vector, the values at the columns' skeletons and then at the rows'.
  Index first_row_number_;
  ProxyLayout proxies_;
};

}  // namespace pairmat::skeleton
