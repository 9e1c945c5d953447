#include "plugin/inspection.hpp"

#include <algorithm>
#include <charconv>

#include "kernels/compile/cache.hpp"
#include "plugin/devices/selection.hpp"
#include "plugin/exact/tuning.hpp"
#include "plugin/problem.hpp"

namespace pairmat {
namespace {

constexpr Index kLargeProblem = 1 << 20;
constexpr int kTypicalMultiprocessors = 128;

int parse_architecture(std::string_view name) {
  int architecture = 0;
  const char* end = name.data() + name.size();
  if (!name.starts_with("sm_") || std::from_chars(name.data() + 3, end, architecture).ptr != end ||
      architecture < 75) {
    throw Fault(Cause::input, "unknown architecture '{}'; give sm_75 or later, such as sm_90",
                name);
  }
  return architecture;
}

// Resident warps over the most that a multiprocessor takes, from CUDA's table of limits.
double occupancy(const LoopInspection& loop) {
  const int sm = loop.architecture;
  const bool data_centre = sm == 80 || sm == 90 || sm / 10 == 10;
  const int most_warps = sm == 75 ? 32 : data_centre ? 64 : 48;
  const int shared = 1024 * (sm == 75 ? 64 : sm == 80 ? 164 : data_centre ? 228 : 100);
  const int warps = loop.threads / 32;
  const int by_registers = 4 * (512 / ((loop.resources.registers + 7) / 8 * 8)) / warps;
  const int blocks =
      std::min({by_registers, shared / (loop.shared_bytes + 1024), most_warps / warps});
  return static_cast<double>(blocks * warps) / most_warps;
}

std::vector<std::string> advice_on(const LoopInspection& loop, bool single) {
  std::vector<std::string> advice;
  const Resources& resources = loop.resources;
  if (resources.spill_bytes > 0) {
    advice.push_back(fmt::format(
        "The loop spills {} bytes even with the smallest tile: the kernel keeps more values alive "
        "than a thread has registers, so some go to slow memory and back for every pair. Move what "
        "depends only on parameters into the constructor, and what depends on one point into "
        "attributes, and let loops over quadrature nodes stay loops.",
        resources.spill_bytes));
  } else if (resources.stack_bytes > 0) {
    advice.push_back(fmt::format(
        "The loop has a stack frame of {} bytes. Library functions keep a small one for rare "
        "arguments, which is harmless. A large one comes from an array indexed by a run-time "
        "value, "
        "which lives in slow memory: index it in a loop of fixed length instead.",
        resources.stack_bytes));
  }
  if (single && loop.double_instructions > 0) {
    advice.push_back(fmt::format(
        "{} double-precision instructions are in this single-precision loop, and consumer cards "
        "run "
        "them up to 64 times slower. Declare members and variables as Real or T, not double. (Some "
        "library functions also use a few, for rare arguments.)",
        loop.double_instructions));
  }
  if (advice.empty()) advice.emplace_back("Nothing spills, and there is nothing to change.");
  return advice;
}

LoopInspection inspect_loop(const ResolvedKernel& kernel, const pairmat_options& options,
                            const DeviceFacts& device, const Compiler& compiler) {
  const bool single = options.precision == PAIRMAT_SINGLE;
  const bool line_info = options.line_info != 0;
  const Compiled stages = compile_cached(compiler, {stages_program(kernel, single), line_info});
  const Workload work{kernel,
                      single,
                      false,
                      !is_present(options.targets.coordinates),
                      single,
                      kLargeProblem,
                      kLargeProblem,
                      1,
                      operations_in(stages)};
  Compiled tiles;
  LoopInspection loop;
  loop.architecture = device.architecture;
  loop.shape = fit_loop(work, device, [&](const LoopShape& shape) -> const Compiled& {
    return tiles = compile_cached(compiler, {tiles_program(kernel, single, shape), line_info});
  });
  const auto launch = find_record<LaunchRecord>(tiles);
  loop.resources = resources_of(tiles);
  if (loop.resources.registers == 0) {
    throw Fault(Cause::system, "NVRTC's log does not say how many registers the loop takes");
  }
  loop.threads = launch.threads;
  loop.shared_bytes = launch.shared_bytes + loop.resources.static_shared_bytes;
  loop.occupancy = occupancy(loop);
  loop.double_instructions = arithmetic_in(tiles, "").in_double;
  loop.advice = advice_on(loop, single);
  loop.ptx = std::move(tiles.ptx);
  return loop;
}

}  // namespace

Inspection inspect(const pairmat_options& options, const char* architecture) {
  const bool declarations_only =
      architecture != nullptr && architecture == std::string_view("none");
  const bool named = architecture != nullptr && !declarations_only;
  Device& device =
      named ? cpu_device() : select_device(options.device != nullptr ? options.device : "auto");
  DeviceFacts facts = device.facts();
  if (named) facts = {0, architecture, parse_architecture(architecture), kTypicalMultiprocessors};
  if (!declarations_only && !facts.gpu()) {
    throw Fault(Cause::input,
                "there is no card to inspect the kernel for; name an architecture, such as sm_90");
  }
  const auto compiler = [&] {
    return named ? cuda_module().compiler(facts.architecture) : device.compiler();
  };
  const std::unique_ptr<Queue> queue = device.make_queue();
  const QueueTurn turn(*queue);
  Inspection result{resolve_kernel(read_kernel_request(options, {device, *queue}), compiler), {}};
  if (!declarations_only) result.loop = inspect_loop(result.kernel, options, facts, *compiler());
  return result;
}

}  // namespace pairmat
