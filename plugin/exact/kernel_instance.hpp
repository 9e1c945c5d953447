// A kernel on a device: its stages compiled, and its parameters set.
#pragma once

#include <memory>

#include "plugin/devices/selection.hpp"
#include "plugin/exact/layout.hpp"

namespace pairmat {

struct KernelInstance {
  KernelInstance(const Problem& problem, Device& device, Queue& queue);

  std::shared_ptr<const LoadedProgram> stages;
  int operations = 0;  // In one entry, on a GPU.
  Function measure;
  Function pack;
  Function collect;
  Function finish;
  Function entries;
  Function groups;
  Function probe;
  DeviceStore store;
  KernelState* state = nullptr;
  AxisWeights weights{};
  KernelState host_state{};  // The tile loops take the kernel object as a launch argument.
};

}  // namespace pairmat
