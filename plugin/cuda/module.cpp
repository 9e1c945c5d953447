// The CUDA module: GPUs as devices, each on its primary context.
#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "kernels/compile/nvrtc_compiler.hpp"
#include "plugin/cuda/block_cache.hpp"
#include "plugin/cuda/cuda_queue.hpp"
#include "plugin/cuda/primitives.hpp"

namespace pairmat {
namespace {

constexpr int kOldestArchitecture = 75;
constexpr int kNewestMajor = 13;
constexpr int kWarpSize = 32;
// Room for what two mid-sized operators of a batch leave behind, and on a large card for the plan
// that moving a million points replaces.
constexpr std::size_t kIdleBytes = std::size_t{256} << 20;
constexpr std::size_t kIdleOneIn = 64;

class CudaProgram final : public Program {
 public:
  CudaProgram(CUcontext context, const Compiled& compiled) : context_(context) {
    const InContext current(context_);
    check(driver().cuModuleLoadData(&module_, compiled.binary.data()), "loading compiled code");
  }
  CudaProgram(const CudaProgram&) = delete;
  CudaProgram& operator=(const CudaProgram&) = delete;
  ~CudaProgram() override {
    const InContext current(context_);
    driver().cuModuleUnload(module_);
  }

  Function stage(const char* name) const override {
    constexpr int kThreads = 128;
    return {function(name), kThreads, 0, kThreads};
  }

  Function tiles(const Compiled& compiled) const override {
    const auto launch = find_record<LaunchRecord>(compiled);
    CUfunction handle = function("tiles");
    const InContext current(context_);
    check(driver().cuFuncSetAttribute(handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      launch.shared_bytes),
          "reserving shared memory for the kernel's attributes");
    return {handle, launch.threads, launch.shared_bytes, launch.threads / kWarpSize};
  }

 private:
  CUfunction function(const char* name) const {
    const InContext current(context_);
    CUfunction handle = nullptr;
    check(driver().cuModuleGetFunction(&handle, module_, name), "finding a compiled function");
    return handle;
  }

  CUcontext context_;
  CUmodule module_ = nullptr;
};

CUdevice handle_of(int index) {
  CUdevice handle = 0;
  check(driver().cuDeviceGet(&handle, index), "finding the device");
  return handle;
}

DeviceFacts facts_of(int index) {
  const CUdevice handle = handle_of(index);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    check(driver().cuDeviceGetAttribute(&value, which, handle), "querying the device");
    return value;
  };
  char name[256] = {};
  std::size_t memory = 0;
  check(driver().cuDeviceGetName(name, sizeof name - 1, handle), "querying the device");
  check(driver().cuDeviceTotalMem(&memory, handle), "querying the device");
  return {index, name,
          10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
              attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), memory};
}

CUcontext primary_context(const DeviceFacts& facts) {
  if (facts.architecture < kOldestArchitecture) {
    throw Fault(Cause::system,
                "{} is sm_{}, but pairmat needs sm_{} or later; ask for the device cpu", facts.name,
                facts.architecture, kOldestArchitecture);
  }
  CUcontext context = nullptr;
  check(driver().cuDevicePrimaryCtxRetain(&context, handle_of(facts.index)), "opening the device");
  return context;
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int index) : facts_(facts_of(index)), context_(primary_context(facts_)) {}

  const DeviceFacts& facts() const override { return facts_; }
  std::unique_ptr<Queue> make_queue() override { return std::make_unique<CudaQueue>(context_); }
  Buffer allocate(std::size_t bytes) override { return device_blocks_.take(bytes); }
  Buffer allocate_pinned(std::size_t bytes) override { return pinned_blocks_.take(bytes); }

  std::unique_ptr<Compiler> compiler() const override {
    int version = 0;
    check(driver().cuDriverGetVersion(&version), "querying the driver");
    return std::make_unique<NvrtcCompiler>(facts_.architecture, version / 1000);
  }

  std::unique_ptr<Program> load(const Compiled& compiled) override {
    return std::make_unique<CudaProgram>(context_, compiled);
  }

  bool reaches(const void* address) const override {
    CUdeviceptr as_seen = 0;
    const auto pointer = reinterpret_cast<CUdeviceptr>(address);
    return driver().cuPointerGetAttribute(&as_seen, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, pointer) ==
               CUDA_SUCCESS &&
           as_seen == pointer;
  }

  void sort(Queue& queue, Buffer& keys, Buffer& values, int bits) override {
    const Buffer sorted_keys = allocate(keys.bytes);
    const Buffer sorted_values = allocate(values.bytes);
    const Buffer scratch =
        with_scratch(queue, [&](void* room, std::size_t& bytes, CUstream stream) {
          return sort_pairs(room, bytes, keys.as<unsigned long>(), sorted_keys.as<unsigned long>(),
                            values.as<int>(), sorted_values.as<int>(),
                            static_cast<int>(values.bytes / sizeof(int)), bits, stream);
        });
    queue.wait();
    keys = sorted_keys;
    values = sorted_values;
  }

  Index accumulate(Queue& queue, Index* values, Index count) override {
    queue.clear(values + count, sizeof(Index));
    const Buffer scratch =
        with_scratch(queue, [&](void* room, std::size_t& bytes, CUstream stream) {
          return exclusive_sum(room, bytes, values, count + 1, stream);
        });
    Index total = 0;
    queue.copy(&total, values + count, sizeof total);
    return total;
  }

 private:
  // Returns the scratch, which the work still uses.
  template <class Primitive>
  Buffer with_scratch(Queue& queue, const Primitive& primitive) {
    CUstream stream = static_cast<CudaQueue&>(queue).stream();
    std::size_t bytes = 0;
    const char* error = primitive(nullptr, bytes, stream);
    Buffer scratch = allocate(bytes);
    if (error == nullptr) error = primitive(scratch.as(), bytes, stream);
    if (error != nullptr) {
      throw Fault(Cause::system, "building a tree on {} failed: {}", facts_.name, error);
    }
    return scratch;
  }

  DeviceFacts facts_;
  CUcontext context_;
  BlockCache device_blocks_{context_, false,
                            std::max(kIdleBytes, facts_.memory_bytes / kIdleOneIn)};
  BlockCache pinned_blocks_{context_, true, kIdleBytes};
};

class Module final : public CudaModule {
 public:
  std::vector<DeviceFacts> devices() override {
    int count = 0;
    check(driver().cuDeviceGetCount(&count), "counting devices");
    std::vector<DeviceFacts> all;
    all.reserve(count);
    for (int index = 0; index < count; ++index) all.push_back(facts_of(index));
    return all;
  }

  int current_device() override {
    CUdevice current = 0;
    return driver().cuCtxGetDevice(&current) == CUDA_SUCCESS ? current : 0;
  }

  Device& device(int index) override {
    const std::scoped_lock lock(mutex_);
    return devices_.try_emplace(index, index).first->second;
  }

  std::unique_ptr<Compiler> compiler(int architecture) override {
    return std::make_unique<NvrtcCompiler>(architecture, kNewestMajor);
  }

 private:
  std::mutex mutex_;
  std::map<int, CudaDevice> devices_;
};

}  // namespace
}  // namespace pairmat

extern "C" pairmat::CudaModule* pairmat_cuda_module(const char* library_version) {
  static auto* const module = new pairmat::Module;  // Never destroyed: the driver may exit first.
  return std::strcmp(library_version, PAIRMAT_VERSION) == 0 ? module : nullptr;
}
