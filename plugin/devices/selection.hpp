// Finds the devices, and loads the CUDA module when one is wanted.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "plugin/devices/device.hpp"

namespace pairmat {

Device& cpu_device();

// "auto", "cpu", "cuda" or "cuda:N". A GPU that is present but fails is an error, even for "auto".
Device& select_device(std::string_view name);

// Asks the driver, if there is one.
int gpu_count();

CudaModule& cuda_module();

struct LoadedProgram {
  Compiled compiled;
  std::unique_ptr<Program> program;
};

// From this process's memory, else from the disk cache, else from the compiler.
std::shared_ptr<const LoadedProgram> load_program(Device& device, const Source& source);

}  // namespace pairmat
