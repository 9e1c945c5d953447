// A header-only C++17 wrapper over the C interface: it owns handles and turns statuses into
// exceptions.
#pragma once

#include <dlfcn.h>

#include <complex>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "pairmat/array.hpp"
#include "pairmat/pairmat.h"

namespace pairmat {

class Error : public std::runtime_error {
 public:
  Error(pairmat_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  pairmat_status status() const { return status_; }

 private:
  pairmat_status status_;
};

using NamedArrays = std::map<std::string, Array>;

struct Points {
  Points() = default;
  Points(Array positions, NamedArrays per_point = {})
      : coordinates(std::move(positions)), attributes(std::move(per_point)) {}

  Array coordinates;
  NamedArrays attributes;
};

// Compressed rows over points.
struct Pattern {
  std::vector<std::int64_t> row_offsets;
  std::vector<std::int64_t> columns;
};

// See pairmat_options.
struct Options {
  std::string kernel;
  std::string at_zero;
  std::string device = "auto";
  NamedArrays parameters;
  Points sources;
  Points targets;
  Array weights;
  Array left;
  Array shift;
  Pattern correction_pattern;
  Array correction_values;
  bool correction_replaces = false;
  pairmat_precision precision = PAIRMAT_DOUBLE;
  pairmat_derivative target_derivative = PAIRMAT_VALUE;
  pairmat_derivative source_derivative = PAIRMAT_VALUE;
  bool line_info = false;
  double tolerance = 0;
  std::int64_t applies = 0;
  pairmat_method method = PAIRMAT_AUTO;
  bool check_products = false;
};

// The rest of Y <- alpha * op(A) * X + beta * Y.
struct Product {
  pairmat_operation operation = PAIRMAT_NO_TRANSPOSE;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  void* stream = nullptr;
};

// See pairmat_validation.
struct Check {
  Array x;
  Array y;
  pairmat_operation operation = PAIRMAT_NO_TRANSPOSE;
  std::int64_t max_points = 0;
  std::uint64_t seed = 0;
  double bound = 0;
};

struct Validation : pairmat_validation {
  bool passed;
};

class Preconditioner;

// See pairmat_system.
struct SolveOptions {
  // Return false to stop. An exception stops too, and reaches the caller.
  using Monitor = std::function<bool(std::int64_t iterations, double residual)>;

  pairmat_operation operation = PAIRMAT_NO_TRANSPOSE;
  double rtol = 0;
  std::int64_t max_iterations = 0;
  pairmat_solver solver = PAIRMAT_ANY_SOLVER;
  int restart = 0;
  bool has_guess = false;
  bool plain_products = false;
  pairmat_preconditioning preconditioning = PAIRMAT_PRECONDITION_AUTO;
  const Preconditioner* preconditioner = nullptr;
  Monitor monitor = {};
};

// See pairmat_solution.
struct Solution {
  pairmat_outcome outcome = PAIRMAT_UNSOLVED;
  std::int64_t iterations = 0;
  double residual = 0;
  double seconds = 0;
  std::vector<double> history;
  std::string report;
  std::string message;  // Why it did not converge, and the way out.

  bool converged() const { return outcome == PAIRMAT_CONVERGED; }
};

// See pairmat_preconditioner_options.
struct PreconditionerOptions {
  int neighbours = 0;
  int landmarks = 0;
  bool definite = false;
};

namespace detail {

inline pairmat_product c_product(const Array& x, const Array& y, const Product& how) {
  return {sizeof(pairmat_product),
          x.c_array(),
          y.c_array(),
          reinterpret_cast<const double*>(&how.alpha),
          reinterpret_cast<const double*>(&how.beta),
          how.stream,
          how.operation};
}

// A C callback that carries an exception across the library.
template <class... Arguments>
struct Callback {
  std::function<bool(Arguments...)> function;
  std::exception_ptr thrown;

  static int call(void* context, Arguments... arguments) noexcept {
    auto& self = *static_cast<Callback*>(context);
    try {
      return self.function(arguments...) ? 0 : 1;
    } catch (...) {
      self.thrown = std::current_exception();
      return 1;
    }
  }
};

// Keeps alive the C lists that point into the C++ structs.
class Lists {
 public:
  pairmat_named_arrays operator()(const NamedArrays& arrays) {
    auto& list = lists_.emplace_back();
    for (const auto& [name, value] : arrays) list.push_back({name.c_str(), value.c_array()});
    return {list.data(), static_cast<std::int64_t>(list.size())};
  }

  pairmat_points operator()(const Points& points) {
    return {points.coordinates.c_array(), (*this)(points.attributes)};
  }

  pairmat_options operator()(const Options& given) {
    pairmat_options options{};
    options.struct_size = sizeof options;
    options.kernel = given.kernel.c_str();
    options.at_zero = given.at_zero.c_str();
    options.device = given.device.c_str();
    options.parameters = (*this)(given.parameters);
    options.sources = (*this)(given.sources);
    options.targets = (*this)(given.targets);
    options.weights = given.weights.c_array();
    options.left = given.left.c_array();
    options.shift = given.shift.c_array();
    options.correction = correction(given);
    options.precision = given.precision;
    options.target_derivative = given.target_derivative;
    options.source_derivative = given.source_derivative;
    options.line_info = given.line_info ? 1 : 0;
    options.tolerance = given.tolerance;
    options.applies = given.applies;
    options.method = given.method;
    options.check_products = given.check_products ? 1 : 0;
    return options;
  }

 private:
  static pairmat_correction correction(const Options& given) {
    const auto& [offsets, columns] = given.correction_pattern;
    if (offsets.empty()) return {nullptr, nullptr, given.correction_values.c_array(), 0};
    const Points& targets = given.targets.coordinates.present() ? given.targets : given.sources;
    if (static_cast<std::int64_t>(offsets.size()) != targets.coordinates.rows() + 1 ||
        offsets.back() != static_cast<std::int64_t>(columns.size())) {
      throw Error(PAIRMAT_INVALID_ARGUMENT,
                  "the correction needs a row offset for each target, then the number of columns");
    }
    return {offsets.data(), columns.data(), given.correction_values.c_array(),
            given.correction_replaces ? 1 : 0};
  }

  std::vector<std::vector<pairmat_named_array>> lists_;
};

}  // namespace detail

// The loaded library. It stays loaded for the life of the process.
class Library {
 public:
  // For a program that links against libpairmat.
  static Library linked() { return Library(pairmat_get_api); }

  static Library load(const std::string& path = "libpairmat.so") {
    void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = handle != nullptr ? dlsym(handle, "pairmat_get_api") : nullptr;
    if (entry == nullptr) throw Error(PAIRMAT_SYSTEM_ERROR, dlerror());
    return Library(reinterpret_cast<pairmat_get_api_function>(entry));
  }

  const pairmat_api& api() const { return *api_; }

  void check(pairmat_status status) const {
    if (status != PAIRMAT_SUCCESS) throw Error(status, api_->last_error());
  }

  std::string describe() const {
    const char* json = nullptr;
    check(api_->describe_library(&json));
    return json;
  }

  std::string inspect(const Options& options, const std::string& architecture = "") const {
    detail::Lists lists;
    const pairmat_options c_options = lists(options);
    const char* json = nullptr;
    check(api_->inspect(&c_options, architecture.empty() ? nullptr : architecture.c_str(), &json));
    return json;
  }

  Pattern pairs_within(double radius, const Array& sources, const Array& targets = {}) const {
    const pairmat_array from = sources.c_array();
    const pairmat_array to = targets.c_array();
    Pattern pattern;
    pattern.row_offsets.resize((targets.present() ? to.rows : from.rows) + 1);
    check(api_->pairs_within(&from, &to, radius, pattern.row_offsets.data(), nullptr));
    pattern.columns.resize(pattern.row_offsets.back());
    check(
        api_->pairs_within(&from, &to, radius, pattern.row_offsets.data(), pattern.columns.data()));
    return pattern;
  }

 private:
  explicit Library(pairmat_get_api_function get_api) : api_(get_api(PAIRMAT_API_VERSION)) {
    if (api_ == nullptr) throw Error(PAIRMAT_SYSTEM_ERROR, "libpairmat is older than its header");
  }

  const pairmat_api* api_;
};

class Operator {
 public:
  // Return false to cancel. An exception cancels too, and reaches the caller.
  using Progress = std::function<bool(double fraction_done)>;

  Operator(const Library& library, const Options& options, Progress progress = {})
      : library_(library),
        watcher_(std::make_unique<Watcher>(Watcher{std::move(progress), nullptr})),
        handle_(nullptr, library.api().destroy) {
    detail::Lists lists;
    pairmat_options c_options = lists(options);
    c_options.progress = watcher_->function ? &Watcher::call : nullptr;
    c_options.progress_context = watcher_.get();
    pairmat_operator* created = nullptr;
    check(api().create(&c_options, &created));
    handle_.reset(created);
  }

  pairmat_operator* handle() const { return handle_.get(); }

  pairmat_shape shape() const {
    pairmat_shape shape{};
    shape.struct_size = sizeof shape;
    check(api().get_shape(handle(), &shape));
    return shape;
  }
  std::int64_t rows() const { return shape().rows; }
  std::int64_t columns() const { return shape().columns; }

  void prepare(const Array& x, const Array& y, const Product& how = {}) const {
    const pairmat_product product = detail::c_product(x, y, how);
    check(api().prepare(handle(), &product));
  }

  void apply(const Array& x, const Output& y, const Product& how = {}) const {
    const pairmat_product product = detail::c_product(x, y, how);
    check(api().apply(handle(), &product));
  }

  void diagonal(const Output& diagonal) const {
    const pairmat_array array = diagonal.c_array();
    check(api().diagonal(handle(), &array));
  }

  void entries(const std::vector<std::int64_t>& rows, const std::vector<std::int64_t>& columns,
               const Output& block) const {
    if (static_cast<std::int64_t>(rows.size()) != block.rows() ||
        static_cast<std::int64_t>(columns.size()) != block.columns()) {
      throw Error(PAIRMAT_INVALID_ARGUMENT, "the block's sides differ from the index lists");
    }
    const pairmat_array array = block.c_array();
    check(api().entries(handle(), rows.data(), columns.data(), &array));
  }

  void set_parameters(const NamedArrays& parameters) {
    detail::Lists lists;
    const pairmat_named_arrays list = lists(parameters);
    check(api().set_parameters(handle(), &list));
  }

  void move_points(const Points& sources, const Points& targets = {}) {
    detail::Lists lists;
    const pairmat_points c_sources = lists(sources);
    const pairmat_points c_targets = lists(targets);
    check(api().move_points(handle(), &c_sources, &c_targets));
  }

  // A mismatch is a result here, not an exception.
  [[nodiscard]] Validation validate(const Check& what = {}) const {
    Validation result{};
    result.struct_size = sizeof(pairmat_validation);
    result.x = what.x.c_array();
    result.y = what.y.c_array();
    result.operation = what.operation;
    result.max_points = what.max_points;
    result.seed = what.seed;
    result.bound = what.bound;
    const pairmat_status status = api().validate(handle(), &result);
    result.passed = status == PAIRMAT_SUCCESS;
    if (status != PAIRMAT_NUMERICAL_ERROR) check(status);
    return result;
  }

  // A failure to converge is a result here, not an exception.
  [[nodiscard]] Solution solve(const Array& b, const Output& x, const SolveOptions& how = {}) const;

  void set_progress(Progress progress) {
    auto watcher = std::make_unique<Watcher>(Watcher{std::move(progress), nullptr});
    check(
        api().set_progress(handle(), watcher->function ? &Watcher::call : nullptr, watcher.get()));
    watcher_ = std::move(watcher);
  }

  std::string describe() const {
    const char* json = nullptr;
    check(api().describe(handle(), &json));
    return json;
  }

 private:
  friend class Preconditioner;
  using Watcher = detail::Callback<double>;

  const pairmat_api& api() const { return library_.api(); }

  void check(pairmat_status status) const {
    if (status == PAIRMAT_CANCELLED && watcher_ && watcher_->thrown) {
      std::rethrow_exception(std::exchange(watcher_->thrown, nullptr));
    }
    library_.check(status);
  }

  Library library_;
  std::unique_ptr<Watcher> watcher_;
  std::unique_ptr<pairmat_operator, void (*)(pairmat_operator*)> handle_;
};

// An approximate inverse of an operator.
class Preconditioner {
 public:
  explicit Preconditioner(const Operator& a, const PreconditionerOptions& options = {})
      : library_(a.library_), handle_(nullptr, a.api().destroy_preconditioner) {
    const pairmat_preconditioner_options c_options{sizeof c_options, options.neighbours,
                                                   options.landmarks, options.definite ? 1 : 0, 0};
    pairmat_preconditioner* created = nullptr;
    a.check(a.api().create_preconditioner(a.handle(), &c_options, &created));
    handle_.reset(created);
  }

  pairmat_preconditioner* handle() const { return handle_.get(); }

  void apply(const Array& x, const Output& y, const Product& how = {}) const {
    const pairmat_product product = detail::c_product(x, y, how);
    library_.check(library_.api().apply_preconditioner(handle(), &product));
  }

  std::string describe() const {
    const char* json = nullptr;
    library_.check(library_.api().describe_preconditioner(handle(), &json));
    return json;
  }

 private:
  Library library_;
  std::unique_ptr<pairmat_preconditioner, void (*)(pairmat_preconditioner*)> handle_;
};

inline Solution Operator::solve(const Array& b, const Output& x, const SolveOptions& how) const {
  detail::Callback<std::int64_t, double> monitor{how.monitor, nullptr};
  const pairmat_system system{
      sizeof system,
      b.c_array(),
      x.c_array(),
      how.operation,
      how.rtol,
      how.max_iterations,
      how.solver,
      how.restart,
      how.has_guess ? 1 : 0,
      how.plain_products ? 1 : 0,
      how.preconditioning,
      how.preconditioner != nullptr ? how.preconditioner->handle() : nullptr,
      how.monitor ? &monitor.call : nullptr,
      &monitor};
  pairmat_solution result{};
  result.struct_size = sizeof result;
  const pairmat_status status = api().solve(handle(), &system, &result);
  if (monitor.thrown) std::rethrow_exception(monitor.thrown);
  if (result.outcome == PAIRMAT_UNSOLVED) check(status);
  return {static_cast<pairmat_outcome>(result.outcome),
          result.iterations,
          result.residual,
          result.seconds,
          {result.history, result.history + result.iterations},
          result.report,
          status == PAIRMAT_SUCCESS ? "" : api().last_error()};
}

}  // namespace pairmat
