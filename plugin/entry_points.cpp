// The C interface. Exceptions stop here.
#include <algorithm>
#include <cstring>
#include <new>

#include "kernels/default_arithmetic.hpp"
#include "plugin/devices/selection.hpp"
#include "plugin/pairs_within.hpp"
#include "plugin/reports.hpp"

using pairmat::Cause;
using pairmat::Fault;

struct pairmat_operator : pairmat::PairOperator {
  using PairOperator::PairOperator;
};

namespace {

// Fixed, so that running out of memory can be reported.
thread_local char last_error[8192];
thread_local std::string last_json;
thread_local std::string last_solve_json;
thread_local std::vector<double> last_history;

pairmat_status fail(pairmat_status status, const char* message) noexcept {
  std::strncpy(last_error, message, sizeof last_error - 1);
  return status;
}

template <class Call>
pairmat_status guarded(const Call& call) noexcept {
  const pairmat::DefaultArithmetic arithmetic;
  try {
    call();
    return PAIRMAT_SUCCESS;
  } catch (const Fault& fault) {
    return fail(static_cast<pairmat_status>(fault.cause()), fault.what());
  } catch (const std::bad_alloc&) {
    return fail(PAIRMAT_OUT_OF_MEMORY, "too little host memory");
  } catch (const std::exception& error) {
    return fail(PAIRMAT_SYSTEM_ERROR, error.what());
  } catch (...) {
    return fail(PAIRMAT_SYSTEM_ERROR, "a callback threw an exception");
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw Fault(Cause::input, "{} is null", name);
  return *pointer;
}

// A callback that used the operator which called it would wait for itself.
class OperatorTurn {
 public:
  explicit OperatorTurn(pairmat_operator& op) : op_(op), outer_(innermost) {
    for (const OperatorTurn* turn = outer_; turn != nullptr; turn = turn->outer_) {
      if (&turn->op_ == &op)
        throw Fault(Cause::input, "a callback cannot use the operator that called it");
    }
    op.mutex().lock();
    innermost = this;
  }
  OperatorTurn(const OperatorTurn&) = delete;
  OperatorTurn& operator=(const OperatorTurn&) = delete;
  ~OperatorTurn() {
    innermost = outer_;
    op_.mutex().unlock();
  }

 private:
  static inline thread_local const OperatorTurn* innermost = nullptr;
  pairmat_operator& op_;
  const OperatorTurn* outer_;
};

template <class Call>
pairmat_status on(pairmat_operator* op, const Call& call) noexcept {
  return guarded([&] {
    const OperatorTurn turn(required(op, "the operator handle"));
    call(*op);
  });
}

// A host with a newer header may pass a longer struct, as long as it uses nothing that we lack.
template <class T>
T& sized(T* given, const char* name) {
  const std::size_t size = required(given, name).struct_size;
  constexpr std::size_t kLongestStruct = 4096;
  if (size < sizeof(T) || size > kLongestStruct) {
    throw Fault(Cause::input, "the struct_size of {} is {}; set it to the struct's sizeof, {}",
                name, size, sizeof(T));
  }
  const auto* bytes = reinterpret_cast<const char*>(given);
  if (std::any_of(bytes + sizeof(T), bytes + size, [](char byte) { return byte != 0; })) {
    throw Fault(Cause::input, "{} uses fields that pairmat {} does not have", name,
                PAIRMAT_VERSION);
  }
  return *given;
}

void give_json(std::string text, const char** json) {
  last_json = std::move(text);
  required(json, "the pointer for the JSON text") = last_json.c_str();
}

void give_solution(const pairmat::solving::SolveReport& report, pairmat_solution& solution) {
  last_solve_json = pairmat::solve_json(report);
  last_history = report.history;
  solution = {solution.struct_size,   report.outcome, std::ssize(last_history),
              report.residual(),      report.seconds, last_history.data(),
              last_solve_json.c_str()};
}

void list_pairs(const pairmat_array& sources, const pairmat_array* targets, double radius,
                std::int64_t* row_offsets, std::int64_t* columns) {
  const bool self = targets == nullptr || !pairmat::is_present(*targets);
  const bool on_gpu = pairmat::on_device(sources) || (!self && pairmat::on_device(*targets));
  pairmat::Device& device = pairmat::select_device(on_gpu ? "cuda" : "cpu");
  const std::unique_ptr<pairmat::Queue> queue = device.make_queue();
  const pairmat::QueueTurn turn(*queue);
  const pairmat::ArrayReader reader{device, *queue};
  const int dimension = pairmat::dimension_of(sources, self ? sources : *targets);
  const pairmat::HostArray from = reader.real(sources, "the sources");
  const pairmat::HostArray to = self ? pairmat::HostArray() : reader.real(*targets, "the targets");
  pairmat::pairs_within(from.numbers, (self ? from : to).numbers, dimension, radius, row_offsets,
                        columns);
}

}  // namespace

pairmat_status pairmat_create(const pairmat_options* options, pairmat_operator** op) {
  return guarded([&] {
    required(op, "the pointer for the operator handle") = nullptr;
    *op = new pairmat_operator(sized(options, "the options"));
  });
}

void pairmat_destroy(pairmat_operator* op) { delete op; }

pairmat_status pairmat_prepare(pairmat_operator* op, const pairmat_product* product) {
  return on(op, [&](auto& a) { a.prepare(sized(product, "the product")); });
}

pairmat_status pairmat_apply(pairmat_operator* op, const pairmat_product* product) {
  return on(op, [&](auto& a) { a.apply(sized(product, "the product")); });
}

pairmat_status pairmat_diagonal(pairmat_operator* op, const pairmat_array* diagonal) {
  return on(op, [&](auto& a) { a.diagonal(required(diagonal, "the diagonal")); });
}

pairmat_status pairmat_entries(pairmat_operator* op, const int64_t* rows, const int64_t* columns,
                               const pairmat_array* block) {
  return on(op, [&](auto& a) { a.entries(rows, columns, required(block, "the block")); });
}

pairmat_status pairmat_set_parameters(pairmat_operator* op,
                                      const pairmat_named_arrays* parameters) {
  return on(op, [&](auto& a) { a.set_parameters(required(parameters, "the list of parameters")); });
}

pairmat_status pairmat_move_points(pairmat_operator* op, const pairmat_points* sources,
                                   const pairmat_points* targets) {
  return on(op, [&](auto& a) { a.move_points(sources, targets); });
}

pairmat_status pairmat_validate(pairmat_operator* op, pairmat_validation* validation) {
  return on(op, [&](auto& a) { a.validate(sized(validation, "the validation")); });
}

pairmat_status pairmat_set_progress(pairmat_operator* op, pairmat_progress callback,
                                    void* context) {
  return on(op, [&](auto& a) { a.set_progress({callback, context}); });
}

pairmat_status pairmat_get_shape(pairmat_operator* op, pairmat_shape* shape) {
  return on(op, [&](auto& a) { sized(shape, "the shape") = a.shape(); });
}

pairmat_status pairmat_solve(pairmat_operator* op, const pairmat_system* system,
                             pairmat_solution* solution) {
  return on(op, [&](auto& a) {
    if (solution != nullptr) sized(solution, "the solution").outcome = PAIRMAT_UNSOLVED;
    const pairmat::solving::SolveReport report = a.solve(sized(system, "the system"));
    if (solution != nullptr) give_solution(report, *solution);
    if (report.outcome != PAIRMAT_CONVERGED)
      throw Fault(Cause::numerical, "{}", report.complaint());
  });
}

pairmat_status pairmat_create_preconditioner(pairmat_operator* op,
                                             const pairmat_preconditioner_options* options,
                                             pairmat_preconditioner** preconditioner) {
  return on(op, [&](auto& a) {
    required(preconditioner, "the pointer for the preconditioner handle") = nullptr;
    *preconditioner =
        a.make_preconditioner(options != nullptr ? sized(options, "the preconditioner's options")
                                                 : pairmat_preconditioner_options{})
            .release();
  });
}

void pairmat_destroy_preconditioner(pairmat_preconditioner* preconditioner) {
  delete preconditioner;
}

pairmat_status pairmat_apply_preconditioner(pairmat_preconditioner* preconditioner,
                                            const pairmat_product* product) {
  return guarded([&] {
    required(preconditioner, "the preconditioner handle").apply(sized(product, "the product"));
  });
}

pairmat_status pairmat_describe_preconditioner(pairmat_preconditioner* preconditioner,
                                               const char** json) {
  return guarded([&] {
    const auto& inverse = *required(preconditioner, "the preconditioner handle").inverse();
    give_json(pairmat::preconditioner_json(pairmat::solving::report_on(inverse)), json);
  });
}

pairmat_status pairmat_describe(pairmat_operator* op, const char** json) {
  return on(op, [&](auto& a) { give_json(pairmat::operator_json(a.report()), json); });
}

pairmat_status pairmat_describe_library(const char** json) {
  return guarded([&] { give_json(pairmat::library_json(), json); });
}

pairmat_status pairmat_inspect(const pairmat_options* options, const char* architecture,
                               const char** json) {
  return guarded([&] {
    give_json(
        pairmat::inspection_json(pairmat::inspect(sized(options, "the options"), architecture)),
        json);
  });
}

pairmat_status pairmat_pairs_within(const pairmat_array* sources, const pairmat_array* targets,
                                    double radius, int64_t* row_offsets, int64_t* columns) {
  return guarded([&] {
    list_pairs(required(sources, "the array of sources"), targets, radius,
               &required(row_offsets, "the array for the row offsets"), columns);
  });
}

const char* pairmat_last_error(void) { return last_error; }

const pairmat_api* pairmat_get_api(uint32_t api_version) {
  static constexpr pairmat_api kApi = {sizeof(pairmat_api),
                                       PAIRMAT_VERSION,
                                       pairmat_create,
                                       pairmat_destroy,
                                       pairmat_prepare,
                                       pairmat_apply,
                                       pairmat_diagonal,
                                       pairmat_entries,
                                       pairmat_set_parameters,
                                       pairmat_move_points,
                                       pairmat_validate,
                                       pairmat_set_progress,
                                       pairmat_get_shape,
                                       pairmat_describe,
                                       pairmat_describe_library,
                                       pairmat_inspect,
                                       pairmat_pairs_within,
                                       pairmat_last_error,
                                       pairmat_solve,
                                       pairmat_create_preconditioner,
                                       pairmat_destroy_preconditioner,
                                       pairmat_apply_preconditioner,
                                       pairmat_describe_preconditioner};
  return api_version <= PAIRMAT_API_VERSION ? &kApi : nullptr;
}
