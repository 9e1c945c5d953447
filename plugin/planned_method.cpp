// Keeps a tolerance: by the multipole method where that is possible and pays, else exactly.
#include <algorithm>

#include "plugin/multipole/multipole_method.hpp"

namespace pairmat {
namespace {

class PlannedMethod final : public Method {
 public:
  PlannedMethod(const Problem& problem, Device& device, Queue& queue, const PlannedMethod* earlier)
      : problem_(problem), device_(device), queue_(queue) {
    const bool had_plan = earlier != nullptr && earlier->multipole_;
    auto outcome = problem.accuracy.method == PAIRMAT_EXACT
                       ? Refusal(kAskedFor)
                       : plan_multipole(problem, device, queue,
                                        had_plan ? &earlier->multipole_->plan() : nullptr);
    if (auto* plan = std::get_if<std::unique_ptr<MultipolePlan>>(&outcome)) {
      multipole_ = std::make_unique<MultipoleMethod>(std::move(*plan));
      reason_ =
          problem.accuracy.method == PAIRMAT_AUTO ? "it is faster than the exact sum" : kAskedFor;
    } else {
      reason_ = std::get<Refusal>(outcome);
      exact();
    }
    if (earlier == nullptr) return;
    for (const Product& product : earlier->prepared_) PlannedMethod::prepare(product);
  }

  void prepare(const Product& product) override {
    multipole_ ? multipole_->prepare(product) : exact().prepare(product);
    remember(product);
  }

  void apply(const Product& product, const Progress& progress) override {
    const Index done = multipole_ ? multipole_->apply(product, progress) : 0;
    fell_back_ = multipole_ && done < product.x.columns;
    if (done < product.x.columns) exact().apply(columns_from(product, done), progress);
    remember(product);
  }

  void entries(const EntriesRequest& request) override {
    multipole_ ? multipole_->entries(request) : exact().entries(request);
  }

  std::unique_ptr<Method> changed_to(const Problem& problem) const override {
    return std::make_unique<PlannedMethod>(problem, device_, queue_, this);
  }

  MethodReport report() const override {
    MethodReport report = multipole_ && !fell_back_ ? multipole_->report() : exact_->report();
    report.reason = fell_back_ ? "the multipole method missed the tolerance for this x" : reason_;
    return report;
  }

 private:
  static constexpr const char* kAskedFor = "it was asked for";

  // Rounding the points to single precision could cost more than the tolerance.
  Method& exact() {
    if (exact_) return *exact_;
    Problem problem = problem_;
    problem.single = problem.single && !Rounding(problem).moves_points();
    exact_ = make_exact_method(problem, device_, queue_);
    return *exact_;
  }

  // What has been prepared stays so when the points or the parameters change.
  void remember(const Product& product) {
    const bool known = std::ranges::any_of(prepared_, [&](const Product& other) {
      return other.operation == product.operation && other.x.columns == product.x.columns &&
             other.x.type == product.x.type;
    });
    if (!known) prepared_.push_back(product);
  }

  Problem problem_;
  Device& device_;
  Queue& queue_;
  std::unique_ptr<MultipoleMethod> multipole_;
  std::unique_ptr<Method> exact_;
  std::string reason_;
  bool fell_back_ = false;
  std::vector<Product> prepared_;  // Their data is not to be read.
};

}  // namespace

std::unique_ptr<Method> make_planned_method(const Problem& problem, Device& device, Queue& queue) {
  return std::make_unique<PlannedMethod>(problem, device, queue, nullptr);
}

}  // namespace pairmat
