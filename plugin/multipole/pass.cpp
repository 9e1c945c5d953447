#include "plugin/multipole/pass.hpp"

#include <limits>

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
  write_lists(in_single != nullptr);
}

void Pass::write_lists(bool single) {
  const Index boxes = tree_.boxes();
  const Buffer places = setting_.device.allocate((2 * kLists * boxes + 1) * sizeof(Index));
  lists_ = {.tree = tree_.arrays(),
            .levels = store_.put(workspace_.proxies),
            .places = places.as<Index>(),
            .tasks = nullptr,
            .spans = nullptr,
            .duties = store_.reserve<unsigned char>(boxes),
            .margin = close_margin(setting_.problem, single),
            .boxes = tree_.boxes(),
            .row_side = kind_.row_side(),
            .task_rows = clear_.task_rows,
            .close_task_rows = masked_.task_rows,
            .outputs = setting_.components(kind_.row_side()) * setting_.parts(),
            .inputs = setting_.components(kind_.column_side()) * setting_.parts()};
  tree_.stages().run("count_lists", lists_, boxes);
  const Index total = setting_.device.accumulate(setting_.queue, lists_.places, 2 * kLists * boxes);
  for (int list = 1; list <= kLists; ++list) {
    setting_.queue.copy(&first_tasks_[list], lists_.places + list * boxes, sizeof(Index));
  }
  lists_.tasks = store_.reserve<Task>(first_tasks_[kLists]);
  lists_.spans = store_.reserve<Span>(total - first_tasks_[kLists]);
  tree_.stages().run("write_lists", lists_, boxes);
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
  a.tasks = lists_.tasks + first_tasks_[list];
  a.spans = lists_.spans;
  a.wanted = wanted;
  a.x = field_values(vectors.packed.as<double>(), sides_.columns.stride, lists_.inputs / parts,
                     parts);
  a.y = field_values(list == kProxies ? vectors.far_totals() : vectors.near_totals(),
                     sides_.rows.stride, lists_.outputs / parts, parts);
  a.task_rows = masked_.task_rows;
  a.adds = list == kClear;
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
            tasks_in(kOwnPoints) + tasks_in(kLargeLeaves));
  const TreeArrays& tree = tree_.arrays();
  const int dimension = setting_.problem.dimension();
  for (const TranslationLaunch& launch : translations_.launches) {
    const TranslationArguments arguments{
        tree.boxes,       tree.children,      tree.neighbours,          lists_.duties,
        launch.jobs,      workspace_.numbers, workspace_.vector_stride, launch.items,
        launch.job_count, 1 << dimension,     power_of(3, dimension),   tree.self};
    pacer.run(translate_, arguments, launch.items * kind_.vectors);
  }
  pacer.run(clear_.tiles, arguments_for(kProxies, vectors, wanted), tasks_in(kProxies));
}

void Pass::run_near_field(const PassVectors& vectors, const bool* wanted, Pacer& pacer) const {
  ListArguments close = arguments_for(kClose, vectors, wanted);
  pacer.run(masked_.tiles, close, tasks_in(kClose));
  pacer.run(clear_.tiles, arguments_for(kClear, vectors, wanted), tasks_in(kClear));
  if (!sides_.correction.replaces) return;
  close.adds = true;
  setting_.queue.launch(masked_.program->program->stage("subtract"), &close, 0,
                        tasks_in(kClose) * masked_.task_rows);
}

// The far field is a chain of launches, many too small for a GPU. The near field fills their gaps.
void Pass::run(const PassVectors& vectors, const bool* wanted, const Progress& progress) const {
  Index work = first_tasks_[kLists];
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
