#include "plugin/tree/block_store.hpp"

#include "tiles/tree/stored_stages.hpp"

namespace pairmat {

BlockStore::BlockStore(const Setting& setting, bool transposed)
    : setting_(setting),
      kind_{transposed},
      launch_(setting.device, setting.queue, {"tree/stored_stages.hpp", "PAIRMAT_STORED_STAGES"},
              setting.parts() == 2) {}

bool BlockStore::make_room(const Task* tasks, Index count, double room) {
  const Buffer places = setting_.device.allocate((count + 1) * sizeof(Index));
  launch_(SizeBlocks{tasks, places.as<Index>(),
                     setting_.components(kTargets) * setting_.components(kSources)},
          count);
  const Index entries = setting_.device.accumulate(setting_.queue, places.as<Index>(), count);
  if (static_cast<double>(entries) * static_cast<double>(launch_.scalar_bytes()) > room)
    return false;
  entries_ = launch_.scalars(entries);
  places_ = places;
  return true;
}

void BlockStore::record(ListArguments arguments, Index first, Index count, bool masked) const {
  const Problem& problem = setting_.problem;
  const LoopShape shape{.gpu = setting_.gpu(),
                        .transposed = kind_.transposed,
                        .masked = true,
                        .replaces = problem.terms->correction.replaces};
  const auto program =
      load_program(setting_.device, {record_program(problem.kernel, shape), problem.line_info});
  Function record = program->program->stage("record");
  if (!setting_.gpu()) record.indices_per_block = kStoredTaskRows;
  arguments.stored = from(first);
  arguments.masks = masked;
  setting_.queue.launch(record, &arguments, 0, count * kStoredTaskRows);
  setting_.queue.wait();
  problem.progress.report(0);
}

void BlockStore::apply(const ListArguments& arguments, Index first, Index count,
                       int vectors) const {
  launch_(ApplyBlocks{from(first), arguments.tasks, arguments.spans, arguments.wanted, arguments.x,
                      arguments.y, count, setting_.components(kind_.column_side()),
                      setting_.components(kind_.row_side()), arguments.adds},
          count * vectors);
}

}  // namespace pairmat
