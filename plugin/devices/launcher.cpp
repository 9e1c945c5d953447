#include "plugin/devices/launcher.hpp"

#include "kernels/compile/program_text.hpp"

namespace pairmat {

Launcher::Launcher(Device& on_device, Queue& on_queue, const StageList& stages, bool complex)
    : device(on_device), queue(on_queue), is_complex(complex) {
  if (!device.facts().gpu()) return;
  program_ = load_program(device, {team_program(stages.header, stages.macro, complex)});
}

// The entry point named "tiles" is the one that may use all of a block's shared memory.
void* Launcher::entry(const char* name) const {
  const Program& program = *program_->program;
  return (std::string_view(name) == "tiles" ? program.tiles(program_->compiled)
                                            : program.stage(name))
      .handle;
}

}  // namespace pairmat
