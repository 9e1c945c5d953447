// The bases of both sides on one tree.
#pragma once

#include <functional>

#include "plugin/skeleton/skeleton_pass.hpp"

namespace pairmat::skeleton {

class Skeletons {
 public:
  // `allowed` is the error of the whole in the 2-norm. It stops early once `pays` denies the cost.
  Skeletons(const Setting& setting, std::shared_ptr<const Tree> tree, double allowed,
            const std::function<bool(const Tree&, double cousin_pairs)>& pays);

  bool pay() const { return pay_; }
  const Bases& of(int side) const { return bases_[side] ? *bases_[side] : *bases_[kTargets]; }
  std::unique_ptr<Pass> make_pass(const PassKind& kind, BlockStore* blocks) const;
  std::size_t bytes() const;

  // All rows of a product with random signs, and of one with the transpose if that differs. They
  // are in the input's order, and so compare between trees. `forward` is a pass to use, or null.
  std::vector<double> fingerprint(const Pass* forward) const;

 private:
  const Setting& setting_;
  std::shared_ptr<const Tree> tree_;
  std::optional<Bases> bases_[2];  // A symmetric kernel has only those of the targets.
  bool pay_ = true;
};

}  // namespace pairmat::skeleton
