#include "plugin/exact/kernel_instance.hpp"

#include "kernels/compile/program_text.hpp"
#include "kernels/parameter_block.hpp"
#include "plugin/exact/tuning.hpp"

namespace pairmat {

KernelInstance::KernelInstance(const Problem& problem, Device& device, Queue& queue)
    : store(device, queue) {
  const ParameterBlock parameters = parameter_block(problem.kernel);
  stages =
      load_program(device, {stages_program(problem.kernel, problem.single), problem.line_info});
  operations = operations_in(stages->compiled);
  const Program& program = *stages->program;
  measure = program.stage("measure");
  pack = program.stage("pack");
  collect = program.stage("collect");
  finish = program.stage("finish");
  entries = program.stage("entries");
  groups = program.stage("groups");
  probe = program.stage("probe");

  state = store.reserve<KernelState>(1);
  weights = {store.reserve<double>(problem.dimension()),
             store.reserve<double>(problem.dimension())};
  queue.clear(state, sizeof *state);
  const ConfigureArguments arguments{store.put(parameters.numbers),
                                     store.put(parameters.lengthscales), state, weights,
                                     problem.dimension()};
  queue.launch(program.stage("configure"), &arguments, 0, 1);
  queue.copy(&host_state, state, sizeof host_state);
}

}  // namespace pairmat
