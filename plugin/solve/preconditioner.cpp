#include "plugin/solve/preconditioner.hpp"

#include "plugin/products.hpp"
#include "plugin/solve/applier.hpp"
#include "plugin/solve/sizes.hpp"

namespace pairmat::solving {
namespace {

ApproximateInverse build_as_asked(const pairmat_preconditioner_options& options,
                                  const Problem& problem, Method& method, Device& device,
                                  Queue& queue) {
  require_preconditionable(problem);
  if (options.neighbours < 0) {
    throw Fault(Cause::input, "a preconditioner cannot have {} neighbours", options.neighbours);
  }
  const Costs costs(problem, device, 1);
  Pulse pulse(problem.progress);
  return build_inverse(problem, method, device, queue,
                       size_for(options, problem, costs, product_cost(problem, method, costs)),
                       options.definite != 0, pulse);
}

}  // namespace

InverseReport report_on(const ApproximateInverse& inverse) {
  return {inverse.size().neighbours, inverse.size().landmarks, inverse.symmetric, inverse.bytes(),
          inverse.seconds};
}

HostPreconditioner::HostPreconditioner(const pairmat_preconditioner_options& options,
                                       const Problem& problem, Method& method, Device& device,
                                       Queue& queue)
    : inverse_(std::make_shared<const ApproximateInverse>(
          build_as_asked(options, problem, method, device, queue))),

      queue_(device.make_queue()),
      applier_(std::make_unique<Applier>(inverse_, *queue_)),
      x_staging_(device, *queue_),
      y_staging_(device, *queue_) {}

HostPreconditioner::~HostPreconditioner() { finish_quietly(*queue_); }

void HostPreconditioner::apply(const pairmat_product& given) {
  const std::scoped_lock lock(mutex_);
  Product product =
      checked_product({inverse_->rows(), inverse_->rows(), inverse_->is_complex, "M"}, given);
  const QueueTurn turn(*queue_, stream_of(given));
  check_operands(product.x, "x", product.y, "y", *inverse_->device);
  if (queue_->capturing()) throw Fault(Cause::input, "a graph cannot capture a preconditioner");
  if (is_empty(product.y)) return;
  product.x = x_staging_.reserve(given.x);
  product.y = y_staging_.reserve(given.y);
  x_staging_.send(given.x);
  if (product.beta != 0.0) y_staging_.send(given.y);
  applier_->apply(product);
  if (!on_device(given.x) || !on_device(given.y)) y_staging_.fetch(given.y);
}

}  // namespace pairmat::solving
