// The compiled half of the Python package: DLPack views in, calls out. Every call that takes an
// operator's lock releases the GIL first, because the progress callback takes them the other way.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include "pairmat/pairmat.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace pairmat {
namespace {

using Tensor = nb::ndarray<nb::ro>;
using Indices = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Tensors = std::map<std::string, Tensor>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

pairmat_scalar type_of(const Tensor& tensor) {
  if (tensor.dtype() == nb::dtype<double>()) return PAIRMAT_FLOAT64;
  if (tensor.dtype() == nb::dtype<float>()) return PAIRMAT_FLOAT32;
  if (tensor.dtype() == nb::dtype<std::complex<double>>()) return PAIRMAT_COMPLEX128;
  if (tensor.dtype() == nb::dtype<std::complex<float>>()) return PAIRMAT_COMPLEX64;
  throw nb::type_error("pairmat takes arrays of float32, float64, complex64 or complex128");
}

pairmat_memory memory_of(const Tensor& tensor) {
  const int where = tensor.device_type();
  if (where == nb::device::cpu::value || where == nb::device::cuda_host::value) return PAIRMAT_HOST;
  if (where == nb::device::cuda::value || where == nb::device::cuda_managed::value) {
    return PAIRMAT_DEVICE;
  }
  throw nb::value_error("pairmat takes arrays on the CPU or on a CUDA device");
}

// A number is 1 x 1, a vector is a column, and None is absent.
Output view(const Tensor& tensor) {
  if (!tensor.is_valid()) return Output(pairmat_array{});
  const auto side = [&](std::size_t k) { return k < tensor.ndim() ? tensor.shape_ptr()[k] : 1; };
  // By way of bytes, since CuPy divides a negative stride as if it were unsigned.
  const auto stride = [&](std::size_t k) -> std::int64_t {
    if (k >= tensor.ndim()) return 1;
    const auto bytes = static_cast<std::int64_t>(tensor.stride(k) * tensor.itemsize());
    return bytes / static_cast<std::int64_t>(tensor.itemsize());
  };
  return Output(pairmat_array{tensor.data(), side(0), side(1), stride(0), stride(1),
                              type_of(tensor), memory_of(tensor)});
}

NamedArrays view(const Tensors& tensors) {
  NamedArrays arrays;
  for (const auto& [name, tensor] : tensors) arrays[name] = view(tensor);
  return arrays;
}

std::vector<std::int64_t> copy(const Indices& indices) {
  return {indices.data(), indices.data() + indices.size()};
}

template <class T>
auto to_numpy(std::vector<T>& values) {
  return nb::ndarray<nb::numpy, T>(values.data(), {values.size()}).cast();
}

bool no_signal_came(double /*fraction_done*/) {
  const nb::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  return true;
}

void raise_as_builtin(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const pairmat_status status = error.status();
    const bool bad_input = status == PAIRMAT_INVALID_ARGUMENT || status == PAIRMAT_KERNEL_ERROR;
    PyObject* other = status == PAIRMAT_OUT_OF_MEMORY ? PyExc_MemoryError : PyExc_RuntimeError;
    PyErr_Format(bad_input ? PyExc_ValueError : other, "%s", error.what());
  }
}

// The views point into the arguments, which the caller keeps until this returns.
void create(Operator* self, const std::string& kernel, const std::string& at_zero,
            const std::string& device, bool single, std::pair<int, int> derivatives,
            const Tensors& arrays, const Tensors& parameters, const Tensors& source_attributes,
            const Tensors& target_attributes, const Indices& row_offsets, const Indices& columns,
            bool replaces, double tolerance, int method, std::int64_t applies) {
  NamedArrays given = view(arrays);
  const Options options{.kernel = kernel,
                        .at_zero = at_zero,
                        .device = device,
                        .parameters = view(parameters),
                        .sources = {given["points"], view(source_attributes)},
                        .targets = {given["targets"], view(target_attributes)},
                        .weights = given["weights"],
                        .left = given["left"],
                        .shift = given["shift"],
                        .correction_pattern = {copy(row_offsets), copy(columns)},
                        .correction_values = given["correction"],
                        .correction_replaces = replaces,
                        .precision = single ? PAIRMAT_SINGLE : PAIRMAT_DOUBLE,
                        .target_derivative = static_cast<pairmat_derivative>(derivatives.first),
                        .source_derivative = static_cast<pairmat_derivative>(derivatives.second),
                        .tolerance = tolerance,
                        .applies = applies,
                        .method = static_cast<pairmat_method>(method)};
  const nb::gil_scoped_release unlocked;
  new (self) Operator(Library::linked(), options, no_signal_came);
}

template <class Map>
void apply(const Map& op, const Tensor& x, const Tensor& y, int operation, std::uintptr_t stream) {
  if (x.ndim() == 2 && x.shape(1) == 0) return;  // The library would take it to be absent.
  op.apply(view(x), view(y),
           {.operation = static_cast<pairmat_operation>(operation),
            .stream = reinterpret_cast<void*>(stream)});
}

nb::tuple solve(const Operator& op, const Tensor& b, const Tensor& x, int operation, bool has_guess,
                nb::handle callback, double rtol, std::int64_t max_iterations, int solver,
                int restart, bool plain_products, int preconditioning,
                const Preconditioner* preconditioner) {
  const auto monitor = [callback](std::int64_t iterations, double residual) {
    const nb::gil_scoped_acquire locked;
    no_signal_came(0);
    return callback.is_none() || !nb::bool_(callback(iterations, residual));
  };
  Solution found = [&] {
    const nb::gil_scoped_release unlocked;
    return op.solve(view(b), view(x),
                    {.operation = static_cast<pairmat_operation>(operation),
                     .rtol = rtol,
                     .max_iterations = max_iterations,
                     .solver = static_cast<pairmat_solver>(solver),
                     .restart = restart,
                     .has_guess = has_guess,
                     .plain_products = plain_products,
                     .preconditioning = static_cast<pairmat_preconditioning>(preconditioning),
                     .preconditioner = preconditioner,
                     .monitor = monitor});
  }();
  return nb::make_tuple(found.converged(), found.iterations, found.residual, found.seconds,
                        to_numpy(found.history), found.report, found.message);
}

void precondition(Preconditioner* self, const Operator& op, int neighbours, int landmarks,
                  bool definite) {
  const nb::gil_scoped_release unlocked;
  new (self) Preconditioner(op, {neighbours, landmarks, definite});
}

auto validate(const Operator& op, const Tensor& x, const Tensor& y, int operation,
              std::int64_t max_points, std::uint64_t seed, double bound) {
  const Validation v = op.validate(
      {view(x), view(y), static_cast<pairmat_operation>(operation), max_points, seed, bound});
  return std::tuple(v.passed, v.error, v.bound, v.rounding_error, v.rows_checked, v.worst_row);
}

auto shape(const Operator& op) {
  const pairmat_shape shape = op.shape();
  return std::tuple(shape.rows, shape.columns, shape.is_complex != 0, shape.device_index);
}

void move_points(Operator& op, const Tensors& arrays, const Tensors& source_attributes,
                 const Tensors& target_attributes) {
  NamedArrays given = view(arrays);
  op.move_points({given["points"], view(source_attributes)},
                 {given["targets"], view(target_attributes)});
}

nb::tuple pairs_within(double radius, const Tensor& sources, const Tensor& targets) {
  Pattern pattern = [&] {
    const nb::gil_scoped_release unlocked;
    return Library::linked().pairs_within(radius, view(sources), view(targets));
  }();
  return nb::make_tuple(to_numpy(pattern.row_offsets), to_numpy(pattern.columns));
}

}  // namespace
}  // namespace pairmat

NB_MODULE(_core, module) {
  using namespace pairmat;
  nb::register_exception_translator(raise_as_builtin);
  module.attr("version") = Library::linked().api().version;
  module.def("describe", [] { return Library::linked().describe(); }, Unlocked());
  module.def("pairs_within", pairs_within);
  nb::class_<Preconditioner>(module, "Preconditioner")
      .def("__init__", precondition)
      .def("apply", apply<Preconditioner>, Unlocked())
      .def("describe", &Preconditioner::describe, Unlocked());
  nb::class_<Operator>(module, "Operator")
      .def("__init__", create)
      .def("apply", apply<Operator>, Unlocked())
      .def("solve", solve, "b"_a, "x"_a, "operation"_a, "has_guess"_a, "callback"_a.none(),
           "rtol"_a, "max_iterations"_a, "solver"_a, "restart"_a, "plain_products"_a,
           "preconditioning"_a, "preconditioner"_a.none())
      .def("validate", validate, "x"_a.none(), "y"_a.none(), "operation"_a, "max_points"_a,
           "seed"_a, "bound"_a, Unlocked())
      .def("shape", shape, Unlocked())
      .def("describe", &Operator::describe, Unlocked())
      .def("move_points", move_points, Unlocked())
      .def(
          "set_parameters",
          [](Operator& op, const Tensors& values) { op.set_parameters(view(values)); }, Unlocked())
      .def(
          "diagonal", [](const Operator& op, const Tensor& out) { op.diagonal(view(out)); },
          Unlocked())
      .def(
          "entries",
          [](const Operator& op, const Indices& rows, const Indices& columns, const Tensor& out) {
            op.entries(copy(rows), copy(columns), view(out));
          },
          Unlocked());
}
