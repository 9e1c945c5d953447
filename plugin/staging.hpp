// Carries a host array to and from a GPU through pinned memory.
#pragma once

#include "plugin/arrays.hpp"

namespace pairmat {

// An array that the device can already reach passes through untouched.
class Staging {
 public:
  Staging(Device& device, Queue& queue) : device_(device), queue_(queue) {}

  // Returns the array's stand-in on the device.
  pairmat_array reserve(const pairmat_array& array) {
    if (!needed(array)) return array;
    if (const std::size_t bytes = compact_bytes(array); on_device_.bytes < bytes) {
      queue_.wait();
      on_device_ = pinned_ = {};
      pinned_ = device_.allocate_pinned(bytes);
      on_device_ = device_.allocate(bytes);
    }
    return compact_like(array, on_device_.as(), PAIRMAT_DEVICE);
  }

  void send(const pairmat_array& array) {
    if (!needed(array)) return;
    copy_array(compact_like(array, pinned_.as(), PAIRMAT_HOST), array);
    queue_.copy(on_device_.as(), pinned_.as(), compact_bytes(array));
  }

  // Waits for the queue, also where there is nothing to fetch.
  void fetch(const pairmat_array& array) {
    if (needed(array)) {
      queue_.copy(pinned_.as(), on_device_.as(), compact_bytes(array));
      touch(array);  // While the device works. A fresh array's page faults cost more than its copy.
    }
    queue_.wait();
    if (needed(array)) copy_array(array, compact_like(array, pinned_.as(), PAIRMAT_HOST));
  }

  std::size_t bytes() const { return on_device_.bytes; }

 private:
  bool needed(const pairmat_array& array) const {
    return device_.facts().gpu() && !on_device(array);
  }

  Device& device_;
  Queue& queue_;
  Buffer pinned_;
  Buffer on_device_;
};

}  // namespace pairmat
