// The host's callback, which follows a long call and can cancel it.
#pragma once

#include "kernels/fault.hpp"
#include "pairmat/pairmat.h"

namespace pairmat {

struct Progress {
  pairmat_progress callback = nullptr;
  void* context = nullptr;
  double start = 0;  // The part of the whole call that this stands for.
  double length = 1;

  explicit operator bool() const { return callback != nullptr; }
  Progress of_part(double begin, double end, double whole) const {
    return {callback, context, start + length * begin / whole, length * (end - begin) / whole};
  }
  void report(double fraction_done) const {
    if (callback != nullptr && callback(context, start + length * fraction_done) != 0) {
      throw Fault(Cause::cancelled, "cancelled by the progress callback");
    }
  }
};

}  // namespace pairmat
