// The products of a method on a tree: pack x, run a pass, and finish.
#pragma once

#include <map>

#include "plugin/exact/outer_steps.hpp"
#include "plugin/tree/row_check.hpp"
#include "plugin/tree/tree_plan.hpp"

namespace pairmat {

class TreeMethod {
 public:
  explicit TreeMethod(std::unique_ptr<TreePlan> plan);

  const TreePlan& plan() const { return *plan_; }
  void prepare(const Product& product) { prepared_for(product); }
  // Returns how many right-hand sides are done: all, unless one is checked and found wanting.
  Index apply(const Product& product, const Progress& progress);
  void entries(const EntriesRequest& request) { steps_.entries(request); }
  MethodReport report() const;

 private:
  struct Prepared {
    std::unique_ptr<Pass> pass;
    std::unique_ptr<RowCheck> check;
    PassVectors vectors;
  };

  PassKind kind_of(const Product& product) const;
  const Prepared& prepared_for(const Product& product);
  bool keeps_tolerance(const Prepared& prepared, const Packing& packing);

  std::unique_ptr<TreePlan> plan_;
  const Setting& setting_;
  OuterSteps steps_;
  Buffer magnitudes_;
  std::map<PassKind, Prepared> prepared_;
  double measured_error_;
};

}  // namespace pairmat
