// An operator as a host sees it: it checks each call, brings host vectors to the device, and hands
// the work to its method.
#pragma once

#include <memory>
#include <mutex>

#include "plugin/method.hpp"
#include "plugin/solve/system.hpp"
#include "plugin/staging.hpp"

namespace pairmat {

struct OperatorReport {
  Problem problem;
  DeviceFacts device;
  MethodReport method;
  double compute_seconds = 0;
  double transfer_seconds = 0;
};

// Not named Operator, which is the C++ wrapper's class in a host that links us statically.
class PairOperator {
 public:
  explicit PairOperator(const pairmat_options& options);
  PairOperator(const PairOperator&) = delete;
  PairOperator& operator=(const PairOperator&) = delete;
  ~PairOperator();

  void prepare(const pairmat_product& given);
  void apply(const pairmat_product& given);
  void diagonal(const pairmat_array& diagonal);
  void entries(const std::int64_t* rows, const std::int64_t* columns, const pairmat_array& block);
  void set_parameters(const pairmat_named_arrays& parameters);
  void move_points(const pairmat_points* sources, const pairmat_points* targets);
  void validate(pairmat_validation& validation);
  solving::SolveReport solve(const pairmat_system& system);
  std::unique_ptr<pairmat_preconditioner> make_preconditioner(
      const pairmat_preconditioner_options& options);
  void set_progress(const Progress& progress) { problem_.progress = progress; }
  pairmat_shape shape() const;
  OperatorReport report() const;

  // Calls on one operator take turns.
  std::mutex& mutex() { return mutex_; }

 private:
  void run(Product product);
  void fill(EntriesRequest request);
  void become(Problem problem);
  ArrayReader reader() const { return {device_, *queue_}; }

  std::mutex mutex_;
  Device& device_;
  std::unique_ptr<Queue> queue_;
  Problem problem_;
  std::unique_ptr<Method> method_;
  // A graph may replay a captured product at any time, so its method outlives a change.
  bool captured_ = false;
  std::vector<std::unique_ptr<Method>> in_graphs_;
  Staging x_staging_;
  Staging y_staging_;
  double compute_seconds_ = 0;
  double call_seconds_ = 0;
};

}  // namespace pairmat
