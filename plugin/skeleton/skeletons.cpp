#include "plugin/skeleton/skeletons.hpp"

#include <cmath>

#include "plugin/tree/row_check.hpp"

namespace pairmat::skeleton {
namespace {

// Neighbouring boxes err on the same far points. Set from searches for the worst x.
constexpr double kWorstOverOneBox = 1.5;

}  // namespace

Skeletons::Skeletons(const Setting& setting, std::shared_ptr<const Tree> tree, double allowed,
                     const std::function<bool(const Tree&, double)>& pays)
    : setting_(setting), tree_(std::move(tree)) {
  // Each level on each side adds its error to that of the others.
  allowed /= kWorstOverOneBox * std::sqrt(2 * std::max(tree_->levels() - kFirstFarLevel, 1));
  const auto add = [&](int side) {
    bases_[side].emplace(setting, *tree_, side, allowed);
    pay_ = pays(*tree_, std::sqrt(of(kTargets).cousin_pairs * of(kSources).cousin_pairs));
  };
  add(kTargets);
  // Where the points are the same, one side tells of the other.
  if (!setting.problem.self() || (!setting.problem.kernel.symmetric() && pay_)) add(kSources);
}

std::unique_ptr<Pass> Skeletons::make_pass(const PassKind& kind, BlockStore* blocks) const {
  return std::make_unique<SkeletonPass>(setting_, *tree_, kind, of(kind.row_side()),
                                        of(kind.column_side()), blocks);
}

std::size_t Skeletons::bytes() const {
  std::size_t total = 0;
  for (const auto& side : bases_) total += side ? side->store.bytes() : 0;
  return total;
}

std::vector<double> Skeletons::fingerprint(const Pass* forward) const {
  std::vector<double> numbers;
  for (const bool transposed : {false, true}) {
    if (transposed && !bases_[kSources]) break;
    const bool given = !transposed && forward != nullptr;
    const std::unique_ptr<Pass> own = given ? nullptr : make_pass({transposed}, nullptr);
    const std::vector<double> rows =
        RowCheck(setting_, *tree_, {transposed}).all_rows(given ? *forward : *own);
    numbers.insert(numbers.end(), rows.begin(), rows.end());
  }
  return numbers;
}

}  // namespace pairmat::skeleton
