// An operator's work on a GPU. An event after each call orders the next, whatever its stream.
#pragma once

#include <memory>

#include "plugin/cuda/driver.hpp"
#include "plugin/devices/device.hpp"

namespace pairmat {

class CudaQueue final : public Queue {
 public:
  explicit CudaQueue(CUcontext context);

  void enter(std::optional<void*> stream) override;
  void leave() noexcept override;
  void launch(const Function& function, const void* arguments, Index begin, Index end) override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void clear(void* memory, std::size_t bytes) override;
  void wait() override;
  void wait_for_device() override;
  bool capturing() const override { return capturing_; }
  void start_timer() override;
  void stop_timer() override;
  double timed_seconds() const override;

  CUstream stream() const { return stream_; }

 private:
  using Event = std::unique_ptr<CUevent_st, CUresult (*)(CUevent)>;
  static Event make_event(CUcontext context, unsigned flags);
  CUresult follow_earlier_work();

  CUcontext context_;
  std::unique_ptr<CUstream_st, CUresult (*)(CUstream)> own_stream_;
  Event finished_;
  Event start_;
  Event stop_;
  CUstream stream_ = nullptr;
  std::optional<unsigned long long> last_stream_id_;
  bool capturing_ = false;
};

}  // namespace pairmat
