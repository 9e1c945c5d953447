// A preconditioner as a host sees it. It checks each call, and brings host vectors to the device.
#pragma once

#include <mutex>

#include "plugin/method.hpp"
#include "plugin/staging.hpp"

namespace pairmat::solving {

struct ApproximateInverse;
class Applier;

struct InverseReport {
  int neighbours = 0;
  int landmarks = 0;
  bool symmetric = false;
  std::size_t memory_bytes = 0;
  double setup_seconds = 0;
};

InverseReport report_on(const ApproximateInverse& inverse);

class HostPreconditioner {
 public:
  // Within a turn of the operator's queue.
  HostPreconditioner(const pairmat_preconditioner_options& options, const Problem& problem,
                     Method& method, Device& device, Queue& queue);
  HostPreconditioner(const HostPreconditioner&) = delete;
  HostPreconditioner& operator=(const HostPreconditioner&) = delete;
  ~HostPreconditioner();

  void apply(const pairmat_product& given);
  const std::shared_ptr<const ApproximateInverse>& inverse() const { return inverse_; }

 private:
  std::mutex mutex_;
  std::shared_ptr<const ApproximateInverse> inverse_;

  std::unique_ptr<Queue> queue_;
  std::unique_ptr<Applier> applier_;
  Staging x_staging_;
  Staging y_staging_;
};

}  // namespace pairmat::solving

struct pairmat_preconditioner : pairmat::solving::HostPreconditioner {
  using HostPreconditioner::HostPreconditioner;
};
