#include "plugin/operator.hpp"

#include <chrono>

#include "kernels/compile/cpu_compiler.hpp"
#include "plugin/devices/selection.hpp"
#include "plugin/validation.hpp"

namespace pairmat {
namespace {

std::unique_ptr<Method> choose_method(const Problem& problem, Device& device, Queue& queue) {
  if (!device.facts().gpu() && PairFunction::is_precompiled(problem.kernel) &&
      !CpuCompiler().found()) {
    return make_oracle_method(problem);
  }
  if (problem.accuracy.tolerance > 0) return make_planned_method(problem, device, queue);
  return make_exact_method(problem, device, queue);
}

std::complex<double> coefficient(const double* given, double otherwise) {
  return given != nullptr ? std::complex(given[0], given[1]) : otherwise;
}

std::optional<void*> stream_of(const pairmat_product& product) {
  if (on_device(product.x) || on_device(product.y)) return product.stream;
  return std::nullopt;
}

void check_rows(const pairmat_array& array, const char* name, Index expected, const char* of) {
  check_form(array, name);
  if (array.rows != expected) {
    throw Fault(Cause::input, "{} has {} rows, but op(A) has {} {}", name, array.rows, expected,
                of);
  }
}

// The rows and columns of op(A).
std::pair<Index, Index> sides_of(const Problem& problem, Index operation) {
  if (operation < PAIRMAT_NO_TRANSPOSE || operation > PAIRMAT_ADJOINT) {
    throw Fault(Cause::input, "unknown operation {}", operation);
  }
  if (operation == PAIRMAT_NO_TRANSPOSE) return {problem.rows(), problem.columns()};
  return {problem.columns(), problem.rows()};
}

void check_vectors(const Problem& problem, Index operation, const pairmat_array& x,
                   const pairmat_array& y) {
  const auto [rows, columns] = sides_of(problem, operation);
  check_rows(x, "x", columns, "columns");
  check_rows(y, "y", rows, "rows");
  if (x.columns != y.columns) {
    throw Fault(Cause::input, "x has {} columns, but y has {}", x.columns, y.columns);
  }
}

void check_indices(const std::int64_t* list, Index count, Index limit, const char* side) {
  if (list == nullptr && count > limit) {
    throw Fault(Cause::input, "the block has {} {}s, but A has {}", count, side, limit);
  }
  for (Index k = 0; list != nullptr && k < count; ++k) {
    if (list[k] < 0 || list[k] >= limit) {
      throw Fault(Cause::input, "{} {} was asked for, but A has {} {}s", side, list[k], limit,
                  side);
    }
  }
}

}  // namespace

PairOperator::PairOperator(const pairmat_options& options)
    : device_(select_device(options.device != nullptr ? options.device : "auto")),
      queue_(device_.make_queue()),
      x_staging_(device_, *queue_),
      y_staging_(device_, *queue_) {
  const QueueTurn turn(*queue_);
  problem_ = read_problem(options, reader());
  method_ = choose_method(problem_, device_, *queue_);
}

PairOperator::~PairOperator() {
  try {
    const QueueTurn turn(*queue_);
    queue_->wait();
  } catch (const Fault&) {  // NOLINT(bugprone-empty-catch): a failed device runs nothing more.
  }
}

Product PairOperator::checked(const pairmat_product& given) const {
  check_vectors(problem_, given.operation, given.x, given.y);
  const Product product{given.x, given.y, coefficient(given.alpha, 1), coefficient(given.beta, 0),
                        static_cast<pairmat_operation>(given.operation)};
  const char* complex_part = problem_.is_complex()         ? "A"
                             : has_complex_type(product.x) ? "x"
                             : product.alpha.imag() != 0   ? "alpha"
                             : product.beta.imag() != 0    ? "beta"
                                                           : nullptr;
  if (complex_part != nullptr && !has_complex_type(product.y)) {
    throw Fault(Cause::input, "y is real, but the result is complex because {} is", complex_part);
  }
  return product;
}

void PairOperator::prepare(const pairmat_product& given) {
  pairmat_product sized = given;
  std::tie(sized.y.rows, sized.x.rows) = sides_of(problem_, given.operation);
  const Product product = checked(sized);
  if (product.x.columns == 0) return;
  const QueueTurn turn(*queue_);
  method_->prepare(product);
  x_staging_.reserve(product.x);
  y_staging_.reserve(product.y);
  queue_->wait();
}

void PairOperator::apply(const pairmat_product& given) {
  const Product product = checked(given);
  const QueueTurn turn(*queue_, stream_of(given));
  check_data(product.x, "x", device_);
  check_data(product.y, "y", device_);
  check_writable(product.y, "y");
  if (overlap(product.x, product.y)) throw Fault(Cause::input, "x and y overlap in memory");
  if (!is_empty(product.y)) run(product);
}

void PairOperator::run(Product product) {
  if (on_device(product.x) && on_device(product.y)) {
    captured_ = captured_ || queue_->capturing();
    method_->apply(product, problem_.progress);
    return;
  }
  if (queue_->capturing())
    throw Fault(Cause::input, "a graph can only capture vectors on the device");
  method_->prepare(product);
  const pairmat_array x = std::exchange(product.x, x_staging_.reserve(product.x));
  const pairmat_array y = std::exchange(product.y, y_staging_.reserve(product.y));
  const auto start = std::chrono::steady_clock::now();
  x_staging_.send(x);
  if (product.beta != 0.0) y_staging_.send(y);
  queue_->start_timer();
  method_->apply(product, problem_.progress);
  queue_->stop_timer();
  y_staging_.fetch(y);
  call_seconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  compute_seconds_ = queue_->timed_seconds();
}

void PairOperator::diagonal(const pairmat_array& diagonal) {
  check_form(diagonal, "the diagonal");
  const Index length = std::min(problem_.rows(), problem_.columns());
  if (diagonal.rows != length || diagonal.columns != 1) {
    throw Fault(Cause::input, "the diagonal is {} x 1, but the array for it is {} x {}", length,
                diagonal.rows, diagonal.columns);
  }
  fill({nullptr, nullptr, diagonal, true});
}

void PairOperator::entries(const std::int64_t* rows, const std::int64_t* columns,
                           const pairmat_array& block) {
  check_form(block, "the block");
  check_indices(rows, block.rows, problem_.rows(), "row");
  check_indices(columns, block.columns, problem_.columns(), "column");
  fill({rows, columns, block, false});
}

void PairOperator::fill(EntriesRequest request) {
  const pairmat_array block = request.block;
  if (problem_.is_complex() && !has_complex_type(block)) {
    throw Fault(Cause::input, "the array for the entries is real, but A is complex");
  }
  const QueueTurn turn(*queue_);
  check_data(block, "the array for the entries", device_);
  check_writable(block, "the array for the entries");
  if (is_empty(block)) return;
  if (on_device(block)) queue_->wait_for_device();
  Staging staging(device_, *queue_);
  request.block = staging.reserve(block);
  method_->entries(request);
  staging.fetch(block);
}

void PairOperator::set_parameters(const pairmat_named_arrays& parameters) {
  const QueueTurn turn(*queue_);
  Problem changed = problem_;
  changed.kernel = with_parameters(problem_.kernel, read_parameters(parameters, reader()));
  become(std::move(changed));
}

void PairOperator::move_points(const pairmat_points* sources, const pairmat_points* targets) {
  const QueueTurn turn(*queue_);
  become(with_points(problem_, sources, targets, reader()));
}

void PairOperator::become(Problem problem) {
  std::unique_ptr<Method> method = method_->changed_to(problem);
  queue_->wait();
  if (captured_) in_graphs_.push_back(std::move(method_));
  captured_ = false;
  method_ = std::move(method);
  problem_ = std::move(problem);
}

void PairOperator::validate(pairmat_validation& validation) {
  if (validation.max_points < 0 || !(validation.bound >= 0)) {
    throw Fault(Cause::input, "a validation's max_points and bound cannot be negative");
  }
  if (is_present(validation.y) && !is_present(validation.x)) {
    throw Fault(Cause::input, "a result can only be validated together with its x");
  }
  const auto [rows, columns] = sides_of(problem_, validation.operation);
  const QueueTurn turn(*queue_);
  const HostArray x = is_present(validation.x)
                          ? reader().finite(validation.x, "x")
                          : random_vector(columns, problem_.is_complex(), validation.seed);
  HostArray y{rows, x.columns, x.is_complex || problem_.is_complex(), {}};
  if (is_present(validation.y)) y = reader().copy(validation.y, "y");
  check_vectors(problem_, validation.operation, x.view(), y.view());
  if (!is_present(validation.y) && y.size() != 0) {
    y.numbers.resize(y.size() * (y.is_complex ? 2 : 1));
    run({x.view(), y.view(), 1, 0, static_cast<pairmat_operation>(validation.operation)});
  }
  validate_result(problem_, x, y, validation, problem_.progress);
}

pairmat_shape PairOperator::shape() const {
  return {.struct_size = sizeof(pairmat_shape),
          .rows = problem_.rows(),
          .columns = problem_.columns(),
          .targets = problem_.targets->count(),
          .sources = problem_.sources->count(),
          .block_rows = problem_.kernel.rows(),
          .block_columns = problem_.kernel.columns(),
          .dimension = problem_.dimension(),
          .is_complex = problem_.is_complex() ? 1 : 0,
          .is_symmetric = problem_.is_symmetric() ? 1 : 0,
          .precision = problem_.single ? PAIRMAT_SINGLE : PAIRMAT_DOUBLE,
          .device_index = device_.facts().index,
          .reserved = 0};
}

OperatorReport PairOperator::report() const {
  MethodReport method = method_->report();
  method.memory_bytes += x_staging_.bytes() + y_staging_.bytes();
  return {problem_, device_.facts(), method, compute_seconds_,
          std::max(call_seconds_ - compute_seconds_, 0.0)};
}

}  // namespace pairmat
