#include "plugin/multipole/pass.hpp"

#include <limits>

#include "plugin/multipole/cost_model.hpp"

namespace pairmat {
namespace {

// A coordinate is rounded by up to an ulp of the box's width, and entries may follow r⁻³.
constexpr double kRoundingsInAnEntry = 8;
// A replaced entry outside the close list is subtracted again, so it must not be huge.
constexpr double kReplacingMargin = 1.0 / 64;
constexpr Index kCpuTasksALaunch = 256;
constexpr Index kTasksAMultiprocessor = 16384;  // About 0.1 s.

}  // namespace

double close_margin(const Problem& problem, bool single) {
  const double epsilon =
      single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  return std::max(kRoundingsInAnEntry * epsilon / problem.accuracy.tolerance,
                  problem.terms->correction.replaces ? kReplacingMargin : 0);
}

Pass::Pass(const Setting& setting, const Tree& tree, const FarField& field, const PassKind& kind,
           const KernelInstance* in_single)
    : setting_(setting),
      tree_(tree),
      kind_(kind),
      clear_kernel_(in_single != nullptr ? *in_single : *setting.kernel),
      sides_(tree.layout().sides(kind.transposed)),
      masked_(masked_loop(setting, kind)),
      clear_(clear_loop(setting, kind, in_single != nullptr)),
      translation_program_(load_program(
          setting.device,
          {translation_program(setting.gpu(), in_single != nullptr), setting.problem.line_info})),
      translate_(translation_program_->program->tiles(translation_program_->compiled)),
      workspace_(setting, tree, field, kind, in_single != nullptr),
      translations_(setting, tree, field, workspace_, kind, in_single != nullptr),
      store_(setting.device, setting.queue) {
  translate_.indices_per_block = 1;
  CostModel costs(setting.problem, setting.gpu());
  costs.assume_single(in_single != nullptr);
  if (costs.mirrors(tree, setting.fields(kind, kind.row_side()))) {
    mirrored_ = mirrored_loop(setting, kind, in_single != nullptr);
  }
  write_lists(in_single != nullptr);
}

void Pass::write_lists(bool single) {
  const Index boxes = tree_.boxes();
  const Buffer places = setting_.device.allocate((kCounts * boxes + 1) * sizeof(Index));
  lists_ = {.tree = tree_.arrays(),
            .levels = store_.put(workspace_.proxies),
            .places = places.as<Index>(),
            .firsts = store_.reserve<Index>(kCounts),
            .tasks = nullptr,
            .spans = nullptr,
            .echoes = nullptr,
            .duties = store_.reserve<unsigned char>(boxes),
            .margin = close_margin(setting_.problem, single),
            .boxes = tree_.boxes(),
            .row_side = kind_.row_side(),
            .task_rows = clear_.task_rows,
            .close_task_rows = masked_.task_rows,
            .mirrored_task_rows = mirrored_ ? mirrored_->task_rows : 0,
            .outputs = setting_.components(kind_.row_side()) * setting_.parts(),
            .inputs = setting_.components(kind_.column_side()) * setting_.parts()};
  tree_.stages().run("count_lists", lists_, boxes);
  firsts_[kCounts] = setting_.device.accumulate(setting_.queue, lists_.places, kCounts * boxes);
  tree_.stages().run("find_firsts", lists_, kCounts);
  setting_.queue.copy(firsts_, lists_.firsts, kCounts * sizeof(Index));
  lists_.tasks = store_.reserve<Task>(firsts_[kLists]);
  lists_.spans = store_.reserve<Span>(firsts_[kLists + kEchoes] - firsts_[kLists]);
  lists_.echoes = store_.reserve<Echo>(total(kLists + kEchoes));
  echoed_ = store_.reserve<char>(total(kEchoedSums) * lists_.outputs * kind_.vectors *
                                 (single ? sizeof(float) : sizeof(double)));
  tree_.stages().run("write_lists", lists_, boxes);
  tree_.stages().run("find_echoes", lists_, total(kLists + kEchoes));
  translations_.link(tree_, lists_.duties);
  setting_.queue.wait();
}

ListArguments Pass::arguments_for(ListKind list, const PassVectors& vectors,
                                  const bool* wanted) const {
  const int parts = setting_.parts();
  const auto at_proxies = [&](int numbers) {
    return ListValues{workspace_.numbers, numbers, parts, 1, workspace_.vector_stride, false};
  };
  ListArguments a = list_arguments(list == kClose ? *setting_.kernel : clear_kernel_);
  a.sides = sides_;
  a.boxes = tree_.arrays().boxes;
  a.tasks = lists_.tasks + firsts_[list];
  a.spans = lists_.spans;
  a.echoes = lists_.echoes;
  a.echoed = echoed_;
  a.echoed_stride = total(kEchoedSums);
  a.wanted = wanted;
  a.x = field_values(vectors.packed.as<double>(), sides_.columns.stride, lists_.inputs / parts,
                     parts);
  a.y = field_values(list == kProxies ? vectors.far_totals() : vectors.near_totals(),
                     sides_.rows.stride, lists_.outputs / parts, parts);
  a.task_rows = masked_.task_rows;
  a.adds = list == kClear || list == kMirrored || list == kEchoes;
  a.proxy_rows = list == kOwnPoints;
  if (list == kOwnPoints) {
    a.sides.rows = workspace_.proxy_rows;
    a.y = at_proxies(lists_.outputs);
  } else if (list == kProxies) {
    a.sides.columns = workspace_.proxy_columns;
    a.x = at_proxies(lists_.inputs);
  }
  return a;
}

void Pass::run_far_field(const PassVectors& vectors, const bool* wanted, Pacer& pacer) const {
  pacer.run(clear_.tiles, arguments_for(kOwnPoints, vectors, nullptr),
            total(kOwnPoints) + total(kLargeLeaves));
  for (const TranslationLaunch& launch : translations_.launches) {
    const TranslationArguments arguments{
        launch.jobs,        translations_.arrays,     wanted,
        workspace_.numbers, workspace_.vector_stride, launch.items};
    pacer.run(translate_, arguments, launch.items * kind_.vectors);
  }
  pacer.run(clear_.tiles, arguments_for(kProxies, vectors, wanted), total(kProxies));
}

void Pass::run_near_field(const PassVectors& vectors, const bool* wanted, Pacer& pacer) const {
  ListArguments close = arguments_for(kClose, vectors, wanted);
  pacer.run(masked_.tiles, close, total(kClose));
  pacer.run(clear_.tiles, arguments_for(kClear, vectors, wanted), total(kClear));
  if (mirrored_) {
    pacer.run(mirrored_->tiles, arguments_for(kMirrored, vectors, wanted), total(kMirrored));
    const ListArguments echoes = arguments_for(kEchoes, vectors, wanted);
    setting_.queue.launch(mirrored_->program->program->stage("add_echoes"), &echoes, 0,
                          total(kEchoes) * kChunk);
  }
  if (!sides_.correction.replaces) return;
  close.adds = true;
  setting_.queue.launch(masked_.program->program->stage("subtract"), &close, 0,
                        total(kClose) * masked_.task_rows);
}

// The far field is a chain of launches, many too small for a GPU. The near field fills their gaps.
void Pass::run(const PassVectors& vectors, const bool* wanted, const Progress& progress) const {
  Index work = firsts_[kEchoes];
  for (const TranslationLaunch& launch : translations_.launches) {
    work += launch.items * kind_.vectors;
  }
  Pacer pacer(setting_.queue, progress, work,
              setting_.gpu() ? kTasksAMultiprocessor * setting_.device.facts().multiprocessors
                             : kCpuTasksALaunch,
              setting_.gpu());
  const QueueBranch branch(setting_.queue);
  run_far_field(vectors, wanted, pacer);
  setting_.queue.end_branch();
  run_near_field(vectors, wanted, pacer);
}

std::size_t Pass::bytes() const {
  return workspace_.store.bytes() + translations_.store.bytes() + store_.bytes();
}

}  // namespace pairmat
