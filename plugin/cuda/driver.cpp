#include "plugin/cuda/driver.hpp"

#include <dlfcn.h>

#include "kernels/fault.hpp"

namespace pairmat {
namespace {

template <class Pointer>
void resolve(void* library, const char* name, Pointer& pointer) {
  pointer = reinterpret_cast<Pointer>(dlsym(library, name));
  if (pointer == nullptr) {
    throw Fault(Cause::system, "the NVIDIA driver lacks {}; pairmat needs one for CUDA 12", name);
  }
}

Driver load_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY);
  if (library == nullptr) throw Fault(Cause::system, "no NVIDIA driver: {}", dlerror());
  Driver loaded{};
// Through a second macro, so that the header's versioned name is the one looked up.
#define PAIRMAT_TEXT(name) #name
#define PAIRMAT_RESOLVE(name) resolve(library, PAIRMAT_TEXT(name), loaded.name);
  PAIRMAT_DRIVER_FUNCTIONS(PAIRMAT_RESOLVE)
#undef PAIRMAT_RESOLVE
#undef PAIRMAT_TEXT
  resolve(library, "cuEventElapsedTime", loaded.elapsed_milliseconds);
  return loaded;
}

}  // namespace

const Driver& driver() {
  static const Driver loaded = load_driver();
  return loaded;
}

void check(CUresult result, const char* doing) {
  if (result == CUDA_SUCCESS) return;
  const char* reason = nullptr;
  driver().cuGetErrorString(result, &reason);
  throw Fault(result == CUDA_ERROR_OUT_OF_MEMORY ? Cause::memory : Cause::system,
              "CUDA failed while {}: {}", doing, reason != nullptr ? reason : "unknown error");
}

}  // namespace pairmat
