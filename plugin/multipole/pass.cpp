#include "plugin/multipole/pass.hpp"

#include <limits>

#include "plugin/exact/pacer.hpp"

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

void Pass::run(double* packed, double* totals, const bool* wanted, const Progress& progress) const {
  const int parts = setting_.parts();
  Index work = first_tasks_[kLists];
  for (const TranslationLaunch& launch : translations_.launches) {
    work += launch.items * kind_.vectors;
  }
  Pacer pacer(setting_.queue, progress, work,
              setting_.gpu() ? kTasksAMultiprocessor * setting_.device.facts().multiprocessors
                             : kCpuTasksALaunch,
              setting_.gpu());
  const auto at_proxies = [&](int numbers) {
    return ListValues{workspace_.numbers, numbers, parts, 1, workspace_.vector_stride, false};
  };
  const auto arguments_for = [&](ListKind list) {
    ListArguments a = list_arguments(list == kClose ? *setting_.kernel : clear_kernel_);
    a.sides = sides_;
    a.boxes = tree_.arrays().boxes;
    a.tasks = lists_.tasks + first_tasks_[list];
    a.spans = lists_.spans;
    a.x = field_values(packed, sides_.columns.stride, lists_.inputs / parts, parts);
    a.y = field_values(totals, sides_.rows.stride, lists_.outputs / parts, parts);
    a.wanted = wanted;
    a.task_rows = masked_.task_rows;
    a.adds = list != kClose;
    return a;
  };
  const auto tasks_in = [&](ListKind list) { return first_tasks_[list + 1] - first_tasks_[list]; };

  ListArguments inward = arguments_for(kOwnPoints);
  inward.sides.rows = workspace_.proxy_rows;
  inward.y = at_proxies(lists_.outputs);
  inward.proxy_rows = true;
  inward.wanted = nullptr;
  pacer.run(clear_.tiles, inward, tasks_in(kOwnPoints) + tasks_in(kLargeLeaves));

  const int dimension = setting_.problem.dimension();
  for (const TranslationLaunch& launch : translations_.launches) {
    const TranslationArguments arguments{tree_.arrays().boxes,
                                         tree_.arrays().children,
                                         tree_.arrays().neighbours,
                                         lists_.duties,
                                         launch.jobs,
                                         workspace_.numbers,
                                         workspace_.vector_stride,
                                         launch.items,
                                         launch.job_count,
                                         1 << dimension,
                                         power_of(3, dimension),
                                         setting_.problem.self()};
    pacer.run(translate_, arguments, launch.items * kind_.vectors);
  }

  ListArguments close = arguments_for(kClose);
  pacer.run(masked_.tiles, close, tasks_in(kClose));
  pacer.run(clear_.tiles, arguments_for(kClear), tasks_in(kClear));
  ListArguments outward = arguments_for(kProxies);
  outward.sides.columns = workspace_.proxy_columns;
  outward.x = at_proxies(lists_.inputs);
  pacer.run(clear_.tiles, outward, tasks_in(kProxies));
  if (sides_.correction.replaces) {
    close.adds = true;
    setting_.queue.launch(masked_.program->program->stage("subtract"), &close, 0,
                          tasks_in(kClose) * masked_.task_rows);
  }
}

std::size_t Pass::bytes() const {
  return workspace_.store.bytes() + translations_.store.bytes() + store_.bytes();
}

}  // namespace pairmat
