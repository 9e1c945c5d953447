#include "plugin/skeleton/skeleton_pass.hpp"

#include "plugin/tree/cost_model.hpp"

namespace pairmat::skeleton {

SkeletonPass::SkeletonPass(const Setting& setting, const Tree& tree, const PassKind& kind,
                           const Bases& rows, const Bases& columns, BlockStore* blocks)
    : Pass(setting, tree, kind, nullptr),
      rows_(rows),
      columns_(columns),
      launch_(launcher_for(setting)) {
  const Index inputs = Index{setting.components(kind.column_side())} * setting.parts();
  const Index outputs = Index{setting.components(kind.row_side())} * setting.parts();
  first_row_number_ = columns.points.count * inputs;
  proxies_.vector_stride = first_row_number_ + rows.points.count * outputs;
  numbers_ = setting.device.allocate(proxies_.vector_stride * kind.vectors * sizeof(double));
  proxies_.numbers = numbers_.as();
  proxies_.own_bases = true;
  proxies_.blocks = blocks;
  proxies_.mirrors_cousins =
      CostModel(setting.problem, setting.gpu())
          .mirrors_cousins(rows.cousin_pairs, setting.fields(kind, kind.row_side()));
  proxies_.rows = rows.points;
  proxies_.columns = columns.points;
  proxies_.sets.resize(tree.boxes());
  for (int id = 0; id < tree.boxes(); ++id) {
    const BoxBasis& row = rows.boxes[id];
    const BoxBasis& column = columns.boxes[id];
    proxies_.sets[id].row_skeleton = {
        row.first, row.kept, {first_row_number_ + row.first * outputs, 0}};
    proxies_.sets[id].column_skeleton = {column.first, column.kept, {column.first * inputs, 0}};
  }
  write_lists(proxies_);
}

void SkeletonPass::run_far_field(const Run& run) const {
  if (numbers_.bytes != 0) setting().queue.clear(numbers_.as(), numbers_.bytes);
  const Box* boxes = tree().arrays().boxes;
  const ListArguments inwards = arguments_for(kLargeLeaves, run);
  const ListArguments outwards = arguments_for(kProxies, run);
  Interpolation up{boxes,     columns_.on_device,
                   inwards.x, outwards.x,
                   {},        setting().components(kind().column_side())};
  for (int level = tree().levels() - 1; level >= kFirstFarLevel; --level) {
    up.level = tree().boxes_of(level);
    launch_(Upward{up}, Index{up.level.size()} * kind().vectors);
  }
  for (const ListKind list : {kCousins, kMirroredCousins, kLargeLeaves, kProxies})
    run_list(list, run);
  Interpolation down{
      boxes, rows_.on_device, outwards.y, inwards.y, {}, setting().components(kind().row_side())};
  down.skeletons.data = numbers_.as<double>() + first_row_number_;
  for (int level = kFirstFarLevel; level < tree().levels(); ++level) {
    down.level = tree().boxes_of(level);
    launch_(Downward{down, run.wanted}, Index{down.level.size()} * kind().vectors);
  }
}

}  // namespace pairmat::skeleton
