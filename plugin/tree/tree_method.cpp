#include "plugin/tree/tree_method.hpp"

#include <bit>

namespace pairmat {
namespace {

// More would share little more of a pair, and leave a lane few rows.
constexpr int kMostVectors = 4;

}  // namespace

TreeMethod::TreeMethod(std::unique_ptr<TreePlan> plan)
    : plan_(std::move(plan)),
      setting_(plan_->setting),
      steps_{setting_.problem, *setting_.kernel, plan_->tree->layout(), setting_.device,
             setting_.queue},
      magnitudes_(setting_.device.allocate(kMostVectors * sizeof(int))),
      measured_error_(plan_->measured_error) {
  prepared_[PassKind{}] = {std::move(plan_->first_pass), nullptr, std::move(plan_->first_vectors)};
}

PassKind TreeMethod::kind_of(const Product& product) const {
  const Problem& problem = setting_.problem;
  const int split = steps_.parts_of(product) / setting_.parts();
  const int fields = setting_.parts() * std::max(problem.kernel.rows(), problem.kernel.columns());
  const Index most = std::max(fields == 1 ? kMostVectors : kMostVectors / 2, split);
  const bool own_transpose =
      problem.self() && problem.kernel.symmetric() && !problem.terms->correction.replaces;
  return {
      product.operation != PAIRMAT_NO_TRANSPOSE && !own_transpose,
      static_cast<int>(std::bit_ceil<std::uint64_t>(std::min(product.x.columns * split, most)))};
}

const TreeMethod::Prepared& TreeMethod::prepared_for(const Product& product) {
  const PassKind kind = kind_of(product);
  const Tree& tree = *plan_->tree;
  const bool checks = setting_.problem.accuracy.checks_products;
  if (checks && setting_.queue.capturing()) {
    throw Fault(Cause::input, "a graph cannot capture products that check themselves");
  }
  if (!prepared_.contains(kind)) {
    refuse_unprepared_capture(setting_.queue);
    Prepared made{plan_->make_pass(kind), nullptr, {setting_, tree, kind}};
    prepared_.emplace(kind, std::move(made));
  }
  // A symmetric K's pass serves both ways, but the correction has a transpose to be built.
  tree.layout().sides(product.operation != PAIRMAT_NO_TRANSPOSE);
  Prepared& prepared = prepared_.at(kind);
  if (checks && !prepared.check) prepared.check = std::make_unique<RowCheck>(setting_, tree, kind);
  return prepared;
}

bool TreeMethod::keeps_tolerance(const Prepared& prepared, const Packing& packing) {
  const RowCheck& check = *prepared.check;
  const double error = check.error(prepared.vectors, packing, check.exact_rows(prepared.vectors),
                                   plan_->typical_row);
  measured_error_ = std::max(measured_error_, error);
  return error <= setting_.problem.accuracy.tolerance;
}

Index TreeMethod::apply(const Product& product, const Progress& progress) {
  const Prepared& prepared = prepared_for(product);
  const int parts = steps_.parts_of(product);
  const int at_once = kind_of(product).vectors * setting_.parts() / parts;
  // A check adds up the squares of x, which may overflow too.
  const bool rescales = plan_->in_single || prepared.check;
  if (prepared.check) measured_error_ = 0;
  for (Index first = 0; first < product.x.columns; first += at_once) {
    const auto vectors = static_cast<int>(std::min<Index>(at_once, product.x.columns - first));
    FinishArguments finish =
        steps_.finish_arguments(product, first,
                                {vectors, parts, product.operation == PAIRMAT_ADJOINT,
                                 rescales ? magnitudes_.as<int>() : nullptr},
                                prepared.vectors.packed);
    finish.totals = prepared.vectors.near_totals();
    finish.slot_size = prepared.vectors.total_size;
    finish.slot_stride = finish.sides.rows.stride;
    finish.ways = PassVectors::kWays;
    steps_.pack(finish, at_once);
    prepared.pass->run(prepared.vectors, nullptr,
                       progress.of_part(first, first + vectors, product.x.columns));
    if (prepared.check && !keeps_tolerance(prepared, finish.packing)) return first;
    steps_.finish(finish);
  }
  return product.x.columns;
}

MethodReport TreeMethod::report() const {
  const Tree& tree = *plan_->tree;
  MethodReport report{plan_->rule, tree.layout().order().duplicates, 0, {}, plan_->bytes()};
  for (const int side : distinct_sides(setting_.problem)) {
    report.memory_bytes += setting_.cloud(side).coordinates->device_bytes();
  }
  report.tiles.loop = "lists";
  for (const auto& [kind, prepared] : prepared_) {
    report.memory_bytes +=
        prepared.pass->bytes() + prepared.vectors.packed.bytes + prepared.vectors.totals.bytes;
  }
  report.tree = {plan_->method(),       measured_error_,       plan_->in_single != nullptr,
                 tree.levels(),         tree.boxes(),          tree.arrays().leaf_size,
                 plan_->largest_rank(), plan_->stores_blocks()};
  return report;
}

}  // namespace pairmat
