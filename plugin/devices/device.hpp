// What planning needs from a place to run: memory, compiled code and an ordered queue of work.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/compile/compiler.hpp"

namespace pairmat {

// Memory that goes back to its device with its last owner. It starts on a 256-byte boundary.
struct Buffer {
  std::shared_ptr<void> memory;
  std::size_t bytes = 0;

  template <class T = void>
  T* as() const {
    return static_cast<T*>(memory.get());
  }
};

// Handles a range of indices: those of a stage, or the cells of a tile loop.
struct Function {
  void* handle = nullptr;
  int threads = 0;  // These three shape a GPU launch.
  int shared_bytes = 0;
  int indices_per_block = 0;
};

class Program {
 public:
  virtual ~Program() = default;
  virtual Function stage(const char* name) const = 0;
  virtual Function tiles(const Compiled& compiled) const = 0;
};

// One operator's work, in the order given, whichever streams it goes to.
class Queue {
 public:
  virtual ~Queue() = default;

  // Everything else happens between these two. Without a stream, the queue uses its own.
  virtual void enter(std::optional<void*> stream) = 0;
  virtual void leave() noexcept = 0;

  virtual void launch(const Function& function, const void* arguments, Index begin, Index end) = 0;
  // Either end may be on the host. Ordinary host memory is done with on return.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void clear(void* memory, std::size_t bytes) = 0;
  virtual void wait() = 0;
  // For the host's work too, where a call has no stream to order it by.
  virtual void wait_for_device() = 0;
  virtual bool capturing() const = 0;

  // Work between the first two is urgent, and may run beside what follows it, until the third.
  virtual void begin_branch() {}
  virtual void end_branch() noexcept {}
  virtual void join_branch() noexcept {}

  virtual void start_timer() = 0;
  virtual void stop_timer() = 0;
  // After a wait.
  virtual double timed_seconds() const = 0;
};

class QueueTurn {
 public:
  explicit QueueTurn(Queue& queue, std::optional<void*> stream = {}) : queue_(queue) {
    queue.enter(stream);
  }
  QueueTurn(const QueueTurn&) = delete;
  QueueTurn& operator=(const QueueTurn&) = delete;
  ~QueueTurn() { queue_.leave(); }

 private:
  Queue& queue_;
};

// Joins the branch however the scope is left, so that no work outlives the queue's turn.
class QueueBranch {
 public:
  explicit QueueBranch(Queue& queue) : queue_(queue) { queue.begin_branch(); }
  QueueBranch(const QueueBranch&) = delete;
  QueueBranch& operator=(const QueueBranch&) = delete;
  ~QueueBranch() {
    queue_.end_branch();
    queue_.join_branch();
  }

 private:
  Queue& queue_;
};

struct DeviceFacts {
  int index = -1;  // The CUDA device, or -1 for the CPU.
  std::string name;
  int architecture = 0;  // 90 for sm_90.
  int multiprocessors = 0;
  std::size_t memory_bytes = 0;

  bool gpu() const { return index >= 0; }
  std::string label() const { return gpu() ? "cuda:" + std::to_string(index) : "cpu"; }
};

class Device {
 public:
  virtual ~Device() = default;
  virtual const DeviceFacts& facts() const = 0;
  virtual std::unique_ptr<Compiler> compiler() const = 0;
  virtual std::unique_ptr<Program> load(const Compiled& compiled) = 0;
  virtual std::unique_ptr<Queue> make_queue() = 0;
  virtual Buffer allocate(std::size_t bytes) = 0;
  // Host memory that the device copies to and from at full speed.
  virtual Buffer allocate_pinned(std::size_t bytes) = 0;
  // Whether compiled code on this device can reach the address.
  virtual bool reaches(const void* address) const = 0;

  // A stable sort of 64-bit keys, by their low bits, with an int for each. Both buffers may be
  // exchanged for others. This and the next are complete when they return.
  virtual void sort(Queue& queue, Buffer& keys, Buffer& values, int bits) = 0;
  // Replaces each of count + 1 values by the sum of those before it, and returns the last.
  virtual Index accumulate(Queue& queue, Index* values, Index count) = 0;
};

// What libpairmat_cuda.so exports as pairmat_cuda_module.
class CudaModule {
 public:
  virtual ~CudaModule() = default;
  virtual std::vector<DeviceFacts> devices() = 0;
  // The device of the calling thread's context, or 0.
  virtual int current_device() = 0;
  virtual Device& device(int index) = 0;
  // Needs neither a card nor a driver.
  virtual std::unique_ptr<Compiler> compiler(int architecture) = 0;
};

template <class T>
Buffer upload(Device& device, Queue& queue, const std::vector<T>& values) {
  Buffer buffer = device.allocate(values.size() * sizeof(T));
  queue.copy(buffer.as(), values.data(), buffer.bytes);
  return buffer;
}

template <class T>
std::vector<T> download(Queue& queue, const Buffer& buffer) {
  std::vector<T> values(buffer.bytes / sizeof(T));
  queue.copy(values.data(), buffer.as(), buffer.bytes);
  return values;
}

}  // namespace pairmat
