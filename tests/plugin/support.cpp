#include "tests/plugin/support.hpp"

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>

namespace pairmat::test {

const Library& library() {
  static const Library linked = Library::linked();
  return linked;
}

std::string field(const std::string& json, const std::string& pointer) {
  const nlohmann::json value =
      nlohmann::json::parse(json).at(nlohmann::json::json_pointer(pointer));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

double number(const std::string& json, const std::string& pointer) {
  return std::stod(field(json, pointer));
}

std::string example(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../examples/kernels" /
         name;
}

double compilations() {
  Options options = on_line("1", {0});
  options.device = "cpu";
  return number(Operator(library(), options).describe(), "/compilations");
}

std::ostream& operator<<(std::ostream& out, const Backend& backend) {
  std::string device = backend.device;
  std::erase(device, ':');
  return out << device << (backend.precision == PAIRMAT_SINGLE ? "_single" : "_double");
}

std::vector<Backend> every_device() {
  const nlohmann::json description = nlohmann::json::parse(library().describe());
  std::vector<Backend> backends;
  for (const auto& device : description.at("devices")) {
    backends.push_back({device.at("device").get<std::string>(), PAIRMAT_DOUBLE});
  }
  return backends;
}

std::vector<Backend> every_backend() {
  std::vector<Backend> backends = every_device();
  for (const Backend& backend : every_device())
    backends.push_back({backend.device, PAIRMAT_SINGLE});
  return backends;
}

Operator OnBackend::make(Options options) {
  options.device = GetParam().device;
  options.precision = GetParam().precision;
  return {library(), options};
}

testing::AssertionResult OnBackend::near(const Dense& found, const Dense& expected) {
  return within(bound(), found, expected);
}

testing::AssertionResult OnBackend::multiplies_like(const Operator& op, const Dense& matrix,
                                                    Index vectors) {
  for (const pairmat_operation operation : kOperations) {
    const Dense applied = matrix.under(operation);
    const Dense x = Dense::random(applied.columns, vectors, matrix.is_complex());
    if (auto result = near(times(op, x, operation), applied * x); !result) {
      return result << "; operation " << operation << ", " << vectors << " vectors, "
                    << op.describe();
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult within(double bound, const Dense& found, const Dense& expected) {
  if (found.rows != expected.rows || found.columns != expected.columns) {
    return testing::AssertionFailure() << "the shape is " << found.rows << " x " << found.columns;
  }
  const Dense error = found + -1.0 * expected;
  if (error.norm() <= bound * expected.norm()) return testing::AssertionSuccess();
  Index worst = 0;
  for (Index k = 0; k < std::ssize(error.values) && !std::isnan(abs(error.values[worst])); ++k) {
    if (!(abs(error.values[k]) <= abs(error.values[worst]))) worst = k;
  }
  return testing::AssertionFailure()
         << "the relative error is " << error.norm() / expected.norm() << ", above " << bound
         << "; entry (" << worst / found.columns << ", " << worst % found.columns << ") is "
         << found.values[worst] << ", not " << expected.values[worst];
}

Dense times(const Operator& op, const Dense& x, pairmat_operation operation) {
  const pairmat_shape shape = op.shape();
  const Index rows = operation == PAIRMAT_NO_TRANSPOSE ? shape.rows : shape.columns;
  const bool complex = shape.is_complex != 0 || x.is_complex();
  Stored y(Dense(rows, x.columns, Number(NAN, NAN)),
           complex ? PAIRMAT_COMPLEX128 : PAIRMAT_FLOAT64);
  op.apply(x.array(), y.view(), {.operation = operation});
  return y.read();
}

Options on_line(const std::string& kernel, std::vector<double> sources,
                std::vector<double> targets) {
  Options options;
  options.kernel = kernel;
  options.sources = Array(std::move(sources));
  if (!targets.empty()) options.targets = Array(std::move(targets));
  return options;
}

std::vector<double> counting(Index count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

testing::AssertionResult refused(const std::function<void()>& call, pairmat_status status,
                                 const std::vector<std::string>& words) {
  try {
    call();
  } catch (const Error& error) {
    const std::string message = error.what();
    if (error.status() != status) {
      return testing::AssertionFailure() << "status " << error.status() << ": " << message;
    }
    for (const std::string& word : words) {
      if (message.find(word) == std::string::npos) {
        return testing::AssertionFailure() << "'" << word << "' is not in: " << message;
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "the call succeeded";
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "pairmat test XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  path = name;
}

std::string TemporaryFolder::write(const std::string& name, const std::string& text) const {
  std::ofstream(path / name) << text;
  return path / name;
}

}  // namespace pairmat::test
