// The CUDA driver, loaded by name so that the module also loads where there is none.
#pragma once

#include <cuda.h>

// clang-format off
#define PAIRMAT_DRIVER_FUNCTIONS(F)                                                                \
  F(cuGetErrorString) F(cuDriverGetVersion) F(cuDeviceGetCount) F(cuDeviceGet) F(cuDeviceGetName)  \
  F(cuDeviceGetAttribute) F(cuDeviceTotalMem) F(cuDevicePrimaryCtxRetain) F(cuCtxPushCurrent)      \
  F(cuCtxPopCurrent) F(cuCtxGetDevice) F(cuModuleLoadData) F(cuModuleUnload)                       \
  F(cuModuleGetFunction) F(cuFuncSetAttribute) F(cuLaunchKernel) F(cuMemAlloc) F(cuMemFree)        \
  F(cuMemHostAlloc) F(cuMemFreeHost) F(cuMemGetInfo) F(cuMemcpyAsync) F(cuMemsetD8Async)           \
  F(cuPointerGetAttribute) F(cuStreamCreateWithPriority) F(cuStreamDestroy) F(cuStreamSynchronize) \
  F(cuStreamWaitEvent) F(cuStreamIsCapturing) F(cuEventCreate) F(cuEventDestroy) F(cuEventRecord) \
  F(cuStreamGetId) F(cuCtxSynchronize)
// clang-format on

namespace pairmat {

struct Driver {
#define PAIRMAT_POINTER(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  PAIRMAT_DRIVER_FUNCTIONS(PAIRMAT_POINTER)
#undef PAIRMAT_POINTER
  // CUDA 13's header renames this to a symbol that early CUDA 12 drivers lack.
  CUresult (*elapsed_milliseconds)(float*, CUevent, CUevent);
};

// Throws if there is none.
const Driver& driver();

// Throws a Fault that says what we were `doing`.
void check(CUresult result, const char* doing);

// Makes a context current for a scope, and leaves the host's as it was.
class InContext {
 public:
  explicit InContext(CUcontext context) { driver().cuCtxPushCurrent(context); }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext() { driver().cuCtxPopCurrent(nullptr); }
};

}  // namespace pairmat
