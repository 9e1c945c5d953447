// Runs the stages that teams share, as in tiles/team.hpp. They need no kernel, so the CPU's are
// compiled with the library, and a GPU's once for real and once for complex numbers.
#pragma once

#include "plugin/devices/selection.hpp"
#include "plugin/pulse.hpp"
#include "tiles/team.hpp"

namespace pairmat {

// A header in tiles, and its macro that lists the entry points.
struct StageList {
  const char* header;
  const char* macro;
};

class Launcher {
 public:
  Launcher(Device& on_device, Queue& on_queue, const StageList& stages, bool complex);

  template <class Stage>
  void operator()(const Stage& stage, Index count, int shared_bytes = 0) const {
    queue.launch(function_for<Stage>(shared_bytes), &stage, 0, count);
  }

  // For a stage that can take seconds on the CPU.
  template <class Stage>
  void in_parts(const Stage& stage, Index count, Pulse& pulse) const {
    constexpr Index kTasksInAPart = 256;
    const Index part = program_ ? count : kTasksInAPart * Stage::cpu_task;
    for (Index first = 0; first < count; first += part) {
      queue.launch(function_for<Stage>(0), &stage, first,
                   first + part < count ? first + part : count);
      pulse.beat();
    }
  }

  Index scalar_bytes() const { return is_complex ? sizeof(Complex<double>) : sizeof(double); }
  ScalarType scalar_type() const {
    return is_complex ? ScalarType::complex128 : ScalarType::float64;
  }
  Buffer scalars(Index count) const { return device.allocate(count * scalar_bytes()); }
  void* scalar_at(const Buffer& buffer, Index k) const {
    return buffer.as<char>() + k * scalar_bytes();
  }

  Device& device;
  Queue& queue;
  bool is_complex;

 private:
  // NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a name and an attribute.
#define PAIRMAT_CPU_LOOP(loop, attributes)                                        \
  template <class Stage, class S>                                                 \
  attributes static void loop(const void* arguments, Index begin, Index end) {    \
    const Stage stage = *static_cast<const Stage*>(arguments);                    \
    for (Index index = begin; index < end; ++index) stage.template run<S>(index); \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  PAIRMAT_CPU_LOOP(plain_loop, )
#ifdef __x86_64__
  PAIRMAT_CPU_LOOP(avx2_loop, __attribute__((flatten, target("avx2,fma"))))
  PAIRMAT_CPU_LOOP(avx512_loop, __attribute__((flatten, target("avx512f,fma"))))
#endif
#undef PAIRMAT_CPU_LOOP

  template <class Stage, class S>
  static void* for_cpu() {
    auto* loop = &plain_loop<Stage, S>;
#ifdef __x86_64__
    if constexpr (requires { Stage::is_dense; }) {
      if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        loop = __builtin_cpu_supports("avx512f") ? &avx512_loop<Stage, S> : &avx2_loop<Stage, S>;
      }
    }
#endif
    return reinterpret_cast<void*>(loop);
  }

  template <class Stage>
  Function function_for(int shared_bytes) const {
    using Team = typename Stage::Team;
    Function function{.indices_per_block = Stage::cpu_task};
    if (program_) {
      function = {entry(Stage::name), Team::block_threads, shared_bytes,
                  Team::block_threads / Team::gpu_threads};
    } else {
      function.handle = is_complex ? for_cpu<Stage, Complex<double>>() : for_cpu<Stage, double>();
    }
    return function;
  }

  void* entry(const char* name) const;

  std::shared_ptr<const LoadedProgram> program_;  // Null on the CPU.
};

}  // namespace pairmat
