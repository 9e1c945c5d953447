#include "plugin/tree/pass.hpp"

#include <limits>

#include "plugin/tree/cost_model.hpp"

namespace pairmat {
namespace {

// A coordinate is rounded by up to an ulp of the box's width, and entries may follow r⁻³.
constexpr double kRoundingsInAnEntry = 8;
// A replaced entry outside the close list is subtracted again, so it must not be huge.
constexpr double kReplacingMargin = 1.0 / 64;
constexpr double kEchoesOverEstimate = 1.5;  // The cost model does not know a loop's rows.
constexpr Index kCpuTasksALaunch = 256;
constexpr Index kTasksAMultiprocessor = 16384;  // About 0.1 s.

}  // namespace

double close_margin(const Problem& problem, bool single) {
  const double epsilon =
      single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  return std::max(kRoundingsInAnEntry * epsilon / problem.accuracy.tolerance,
                  problem.terms->correction.replaces ? kReplacingMargin : 0);
}

Pass::Pass(const Setting& setting, const Tree& tree, const PassKind& kind,
           const KernelInstance* in_single)
    : setting_(setting),
      tree_(tree),
      kind_(kind),
      in_single_(in_single),
      sides_(tree.layout().sides(kind.transposed)),
      masked_(masked_loop(setting, kind)),
      store_(setting.device, setting.queue) {}

void Pass::count_lists() {
  tree_.stages().run("count_lists", lists_, lists_.boxes);
  firsts_[kCounts] =
      setting_.device.accumulate(setting_.queue, lists_.places, Index{kCounts} * lists_.boxes);
  tree_.stages().run("find_firsts", lists_, kCounts);
  setting_.queue.copy(firsts_, lists_.firsts, kCounts * sizeof(Index));
}

const unsigned char* Pass::write_lists(const ProxyLayout& proxies) {
  proxies_ = &proxies;
  blocks_ = proxies.blocks;
  make_lists();
  if (blocks_ != nullptr && !store_blocks()) {
    blocks_ = nullptr;
    make_lists();
  }
  return lists_.duties;
}

bool Pass::store_blocks() {
  if (blocks_->is_complete) return true;
  if (!blocks_->make_room(lists_.tasks, firsts_[kLists], room_for_blocks(setting_.device.facts())))
    return false;
  for (const ListKind list : {kLargeLeaves, kCousins, kClose, kClear, kProxies}) {
    blocks_->record(arguments_for(list, {}, nullptr), firsts_[list], total(list), list == kClose);
  }
  return blocks_->is_complete = true;
}

void Pass::make_lists() {
  const ProxyLayout& proxies = *proxies_;
  const bool single = in_single_ != nullptr;
  const bool stored = blocks_ != nullptr;
  CostModel costs(setting_.problem, setting_.gpu());
  costs.assume_single(single);
  const bool mirrors_leaves =
      !stored && costs.mirrors(tree_, setting_.fields(kind_, kind_.row_side()));
  const bool mirrors_cousins = !stored && proxies.mirrors_cousins;
  if (!stored) clear_ = clear_loop(setting_, kind_, single);
  if (mirrors_leaves || mirrors_cousins) mirrored_ = mirrored_loop(setting_, kind_, single);
  const Index boxes = tree_.boxes();
  const Buffer places = setting_.device.allocate((kCounts * boxes + 1) * sizeof(Index));
  lists_ = {.tree = tree_.arrays(),
            .proxies = store_.put(proxies.sets),
            .own_bases = proxies.own_bases,
            .places = places.as<Index>(),
            .firsts = store_.reserve<Index>(kCounts),
            .tasks = nullptr,
            .spans = nullptr,
            .echoes = nullptr,
            .duties = store_.reserve<unsigned char>(boxes),
            .margin = close_margin(setting_.problem, single),
            .boxes = tree_.boxes(),
            .row_side = kind_.row_side(),
            .task_rows = stored ? kStoredTaskRows : clear_.task_rows,
            .close_task_rows = stored ? kStoredTaskRows : masked_.task_rows,
            .mirrored_task_rows = mirrored_ ? mirrored_->task_rows : 0,
            .mirrors_leaves = mirrors_leaves,
            .mirrors_cousins = mirrors_cousins,
            .outputs = setting_.components(kind_.row_side()) * setting_.parts(),
            .inputs = setting_.components(kind_.column_side()) * setting_.parts()};
  count_lists();
  const Index sum_bytes = Index{lists_.outputs} * kind_.vectors * (single ? 4 : 8);
  const auto fits = [&](int sums, double bytes_a_point) {
    return static_cast<double>(total(sums) * sum_bytes) <=
           kEchoesOverEstimate * bytes_a_point * sides_.rows.count;
  };
  if (!fits(kEchoedSums, kEchoedBytes) || !fits(kEchoedSums + 1, kEchoedCousinBytes)) {
    lists_.mirrors_leaves = lists_.mirrors_leaves && fits(kEchoedSums, kEchoedBytes);
    lists_.mirrors_cousins = lists_.mirrors_cousins && fits(kEchoedSums + 1, kEchoedCousinBytes);
    count_lists();
  }
  lists_.tasks = store_.reserve<Task>(firsts_[kLists]);
  lists_.spans = store_.reserve<Span>(firsts_[kLists + kEchoes] - firsts_[kLists]);
  const Index echoes = firsts_[kEchoedSums] - firsts_[kLists + kEchoes];
  lists_.echoes = store_.reserve<Echo>(echoes);
  echoed_ = store_.reserve<char>((firsts_[kCounts] - firsts_[kEchoedSums]) * sum_bytes);
  tree_.stages().run("write_lists", lists_, boxes);
  tree_.stages().run("find_echoes", lists_, echoes);
  setting_.queue.wait();
}

ListArguments Pass::arguments_for(ListKind list, const PassVectors& vectors,
                                  const bool* wanted) const {
  const int parts = setting_.parts();
  const auto at_proxies = [&](int numbers) {
    return ListValues{proxies_->numbers,    numbers, parts, 1, proxies_->vector_stride,
                      in_single_ == nullptr};
  };
  ListArguments a =
      list_arguments(list == kClose || in_single_ == nullptr ? *setting_.kernel : *in_single_);
  a.sides = sides_;
  a.boxes = tree_.arrays().boxes;
  a.tasks = lists_.tasks + firsts_[list];
  a.spans = lists_.spans;
  a.echoes = lists_.echoes;
  a.echoed = echoed_;
  a.echoed_stride = firsts_[kCounts] - firsts_[kEchoedSums];
  a.wanted = list == kOwnPoints ? nullptr : wanted;
  a.x = field_values(vectors.packed.as<double>(), sides_.columns.stride, lists_.inputs / parts,
                     parts);
  a.y = field_values(list == kProxies ? vectors.far_totals() : vectors.near_totals(),
                     sides_.rows.stride, lists_.outputs / parts, parts);
  a.task_rows = lists_.close_task_rows;
  a.adds = list == kClear || list == kMirrored || list == kEchoes;
  const bool of_cousins = list == kCousins || list == kMirroredCousins || list == kCousinEchoes;
  if (list == kOwnPoints || list == kLargeLeaves || of_cousins) {
    a.sides.rows = proxies_->rows;
    a.y = at_proxies(lists_.outputs);
    a.proxy_rows = !proxies_->own_bases;
    a.adds = proxies_->own_bases;
  }
  if (list == kProxies || of_cousins) {
    a.sides.columns = proxies_->columns;
    a.x = at_proxies(lists_.inputs);
  }
  return a;
}

void Pass::run_list(ListKind list, const Run& run) const {
  const bool mirrored = list == kMirrored || list == kMirroredCousins;
  if (mirrored && !mirrored_) return;
  if (blocks_ != nullptr) {
    blocks_->apply(arguments_for(list, run), firsts_[list], total(list), kind_.vectors);
    return;
  }
  const ListLoop& loop = mirrored ? *mirrored_ : list == kClose ? masked_ : clear_;
  // For a shared basis the first two lists differ in their tasks alone, and share a launch.
  run.pacer.run(loop.tiles, arguments_for(list, run),
                total(list) + (list == kOwnPoints ? total(kLargeLeaves) : 0));
  if (!mirrored) return;
  const ListArguments echoes = arguments_for(echoes_of(list), run);
  setting_.queue.launch(loop.program->program->stage("add_echoes"), &echoes, 0,
                        total(echoes_of(list)) * kChunk);
}

void Pass::run_near_field(const Run& run) const {
  for (const ListKind list : {kClose, kClear, kMirrored}) run_list(list, run);
  if (!sides_.correction.replaces) return;
  ListArguments close = arguments_for(kClose, run);
  close.adds = true;
  setting_.queue.launch(masked_.program->program->stage("subtract"), &close, 0,
                        total(kClose) * lists_.close_task_rows);
}

// The far field is a chain of launches, many too small for a GPU. The near field fills their gaps.
void Pass::run(const PassVectors& vectors, const bool* wanted, const Progress& progress) const {
  Pacer pacer(setting_.queue, progress, firsts_[kEchoes] + far_items(),
              setting_.gpu() ? kTasksAMultiprocessor * setting_.device.facts().multiprocessors
                             : kCpuTasksALaunch,
              setting_.gpu());
  const QueueBranch branch(setting_.queue);
  run_far_field({vectors, wanted, pacer});
  setting_.queue.end_branch();
  run_near_field({vectors, wanted, pacer});
}

}  // namespace pairmat
