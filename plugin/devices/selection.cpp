#include "plugin/devices/selection.hpp"

#include <dlfcn.h>

#include <charconv>
#include <filesystem>
#include <map>
#include <mutex>
#include <tuple>

#include "kernels/compile/cache.hpp"

namespace pairmat {
namespace {

// From cuda.h, which a build for the CPU alone does not have.
constexpr int kStubLibrary = 34;
constexpr int kNoDevice = 100;

// Programs that no operator uses are dropped beyond this many.
constexpr std::size_t kProgramsKept = 128;

// Found when the library loads, since the host may have named it by a relative path.
const std::filesystem::path kLibraryFolder = [] {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&gpu_count), &info);
  std::error_code ignored;
  return std::filesystem::canonical(info.dli_fname, ignored).parent_path();
}();

int ask_driver() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) return 0;
  const auto init = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  const auto count_devices = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDeviceGetCount"));
  int count = 0;
  int status = init(0);
  if (status == 0) status = count_devices(&count);
  if (status == 0 || status == kNoDevice || status == kStubLibrary) return count;
  const char* reason = "unknown error";
  reinterpret_cast<int (*)(int, const char**)>(dlsym(driver, "cuGetErrorString"))(status, &reason);
  throw Fault(Cause::system,
              "the NVIDIA driver fails to start (error {}: {}); mend it, or ask for the device cpu",
              status, reason != nullptr ? reason : "unknown");
}

CudaModule* load_module() {
  const std::filesystem::path path = kLibraryFolder / "libpairmat_cuda.so";
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "pairmat_cuda_module") : nullptr;
  if (entry == nullptr) {
    throw Fault(Cause::system,
                "the CUDA module does not load ({}); build with the CUDA Toolkit, or ask for the "
                "device cpu",
                dlerror());
  }
  CudaModule* module = reinterpret_cast<CudaModule* (*)(const char*)>(entry)(PAIRMAT_VERSION);
  if (module == nullptr) {
    throw Fault(Cause::system, "{} is not from pairmat {}", path.string(), PAIRMAT_VERSION);
  }
  return module;
}

// -1 for the current device.
int cuda_index(std::string_view name) {
  if (name == "auto" || name == "cuda") return -1;
  constexpr std::string_view kPrefix = "cuda:";
  int index = -1;
  const char* end = name.data() + name.size();
  if (!name.starts_with(kPrefix) ||
      std::from_chars(name.data() + kPrefix.size(), end, index).ptr != end || index < 0) {
    throw Fault(Cause::input, "unknown device '{}'; give auto, cpu, cuda or cuda:N", name);
  }
  return index;
}

}  // namespace

int gpu_count() {
  static const int count = ask_driver();
  return count;
}

CudaModule& cuda_module() {
  static CudaModule* const module = load_module();
  return *module;
}

Device& select_device(std::string_view name) {
  if (name == "cpu" || (name == "auto" && gpu_count() == 0)) return cpu_device();
  const int index = cuda_index(name);
  if (gpu_count() == 0) {
    throw Fault(Cause::system, "the device {} was asked for, but no NVIDIA GPU is present", name);
  }
  if (index >= gpu_count()) {
    throw Fault(Cause::input, "there is no device {}; the last is cuda:{}", name, gpu_count() - 1);
  }
  return cuda_module().device(index >= 0 ? index : cuda_module().current_device());
}

std::shared_ptr<const LoadedProgram> load_program(Device& device, const Source& source) {
  using Key = std::tuple<const Device*, bool, std::string>;
  static std::mutex mutex;
  // Never destroyed: at exit the driver may be gone before us.
  static auto& programs = *new std::map<Key, std::shared_ptr<const LoadedProgram>>;
  const Key key{&device, source.line_info, source.text};
  {
    const std::scoped_lock lock(mutex);
    if (const auto found = programs.find(key); found != programs.end()) return found->second;
  }
  auto loaded = std::make_shared<LoadedProgram>();
  loaded->compiled = compile_cached(*device.compiler(), source);
  loaded->program = device.load(loaded->compiled);
  const std::scoped_lock lock(mutex);
  if (programs.size() >= kProgramsKept) {
    std::erase_if(programs, [](const auto& entry) { return entry.second.use_count() == 1; });
  }
  return programs.emplace(key, std::move(loaded)).first->second;
}

}  // namespace pairmat
