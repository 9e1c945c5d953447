#include "plugin/tree/list_loops.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/compile/resources.hpp"

namespace pairmat {
namespace {

constexpr int kCpuTaskRows = 256;
constexpr int kRowLanes = 8;
constexpr int kMostListRows = 8;
constexpr int kMostMaskedLaneRows = 4;
constexpr int kRegistersForRows = 56;  // Leaves room for 16 warps on a multiprocessor.
// Every count of rows up to the most has a loop of its own, and all share the instruction cache.
constexpr int kOperationsInLoops = 200;
constexpr int kLightNumbers = 7;  // That a row holds.
constexpr int kLightOperations = 100;
constexpr int kRegistersForLightRows = 36;
constexpr int kMostLightRows = 6;

ListLoop fit(const Setting& setting, const PassKind& kind, bool single, bool masked,
             bool mirrored) {
  const Problem& problem = setting.problem;
  LoopShape shape;
  shape.gpu = setting.gpu();
  shape.transposed = kind.transposed;
  shape.vectors = kind.vectors;
  shape.masked = masked;
  shape.mirrored = mirrored;
  shape.replaces = masked && problem.terms->correction.replaces;
  shape.samples = masked && kind == PassKind{};
  shape.rows = kCpuTaskRows;
  if (shape.gpu) {
    const int operations = setting.kernel->operations;
    const int numbers = problem.dimension() + total_width(setting.attributes(kind.row_side())) +
                        setting.fields(kind, kind.row_side()) +
                        (mirrored ? setting.fields(kind, kind.column_side()) : 0);
    shape.rows = std::clamp(std::min(kRegistersForRows / (numbers * (single ? 1 : 2)),
                                     2 * kOperationsInLoops / operations),
                            1, masked ? kMostMaskedLaneRows : kMostListRows);
    shape.unroll = !masked && shape.rows * operations <= 2 * kOperationsInLoops ? 2 : 1;
    shape.blocks = 4;
    // Such a loop is over so quickly that it needs more warps to cover its loads.
    if (single && numbers <= kLightNumbers && operations <= kLightOperations) {
      shape.rows = std::min(kRegistersForLightRows / numbers, kMostLightRows);
      shape.unroll = 1;
      shape.blocks = numbers < kLightNumbers - 1 ? 6 : 5;
    }
  }
  for (;;) {
    auto program = load_program(setting.device,
                                {list_program(problem.kernel, single, shape), problem.line_info});
    if (!shape.gpu || shape.blocks == 1 || resources_of(program->compiled).spill_bytes == 0) {
      const Function tiles = program->program->tiles(program->compiled);
      return {std::move(program), tiles, shape.gpu ? shape.rows * kRowLanes : shape.rows};
    }
    shape.blocks = shape.blocks > 4 ? 4 : 1;
  }
}

}  // namespace

ListLoop masked_loop(const Setting& setting, const PassKind& kind) {
  return fit(setting, kind, false, true, false);
}

ListLoop clear_loop(const Setting& setting, const PassKind& kind, bool single) {
  return fit(setting, kind, single, false, false);
}

ListLoop mirrored_loop(const Setting& setting, const PassKind& kind, bool single) {
  return fit(setting, kind, single, false, true);
}

ListArguments list_arguments(const KernelInstance& kernel) {
  ListArguments arguments{};
  arguments.axis_weights = kernel.weights.working;
  arguments.row_step = 1;
  std::memcpy(arguments.kernel, kernel.host_state.object, sizeof arguments.kernel);
  return arguments;
}

ListValues field_values(double* fields, Index stride, int components, int parts) {
  return {fields, 1, stride, components * stride, parts * components * stride, true};
}

}  // namespace pairmat
