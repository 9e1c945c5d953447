#include "kernels/parameter_block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace pairmat {
namespace {

constexpr std::size_t kLeastSamples = 4;
constexpr double kLongestLengthscale = 1e150;

void check_names(const ResolvedKernel& kernel) {
  std::vector<std::string> names;
  for (const auto& parameter : public_parameters(kernel.declaration, kernel.derived)) {
    names.push_back(parameter.name);
  }
  for (const auto& [name, value] : kernel.request.parameters) {
    if (std::ranges::find(names, name) != names.end()) continue;
    throw Fault(Cause::input, "{} has no parameter '{}'; it takes {}", kernel.title(), name,
                names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")));
  }
}

void check_numbers(const DeclaredParameter& parameter, const ParameterValue& value) {
  for (const std::complex<double>& number : value.numbers) {
    const auto refuse = [&](const char* expected) {
      return Fault(Cause::input, "the parameter '{}' must be {}, but is {}{}", parameter.name,
                   expected, number.real(),
                   number.imag() == 0 ? "" : fmt::format("{:+}i", number.imag()));
    };
    if (!std::isfinite(number.real()) || !std::isfinite(number.imag())) throw refuse("finite");
    if (parameter.takes != Takes::complex && number.imag() != 0) throw refuse("real");
    if (parameter.takes == Takes::positive && number.real() <= 0) throw refuse("positive");
    if (parameter.takes == Takes::non_negative && number.real() < 0) throw refuse("at least 0");
  }
}

ParameterValue value_of(const ResolvedKernel& kernel, const DeclaredParameter& parameter) {
  if (const auto own = kernel.derived.find(parameter.name); own != kernel.derived.end()) {
    return own->second;
  }
  const auto given = kernel.request.parameters.find(parameter.name);
  if (given != kernel.request.parameters.end()) {
    check_numbers(parameter, given->second);
    return given->second;
  }
  if (parameter.fallback) return {{*parameter.fallback}};
  throw Fault(Cause::input, "{} needs the parameter '{}'", kernel.title(), parameter.name);
}

// The cubic through the four samples nearest an interval, from Newton's forward differences.
std::array<double, 4> cubic_on(const std::vector<std::complex<double>>& samples,
                               std::size_t interval) {
  const std::size_t first = std::clamp<std::size_t>(interval, 1, samples.size() - 3) - 1;
  const auto y = [&](std::size_t k) { return samples[first + k].real(); };
  const double d1 = y(1) - y(0);
  const double d2 = (y(2) - y(1)) - d1;
  const double d3 = ((y(3) - y(2)) - (y(2) - y(1))) - d2;
  const auto s = static_cast<double>(interval - first);
  return {samples[interval].real(), d1 + d2 * (s - 0.5) + d3 * (3 * s * s - 6 * s + 2) / 6,
          (d2 + d3 * (s - 1)) / 2, d3 / 6};
}

// Returns the number of intervals.
std::size_t append_table(const std::string& name, const ParameterValue& samples,
                         std::vector<double>& block) {
  if (samples.numbers.size() < kLeastSamples) {
    throw Fault(Cause::input, "the table '{}' needs at least {} samples, but has {}", name,
                kLeastSamples, samples.numbers.size());
  }
  const std::size_t intervals = samples.numbers.size() - 1;
  std::vector<float> rounded;
  for (std::size_t interval = 0; interval < intervals; ++interval) {
    for (const double coefficient : cubic_on(samples.numbers, interval)) {
      block.push_back(coefficient);
      rounded.push_back(static_cast<float>(coefficient));
    }
  }
  const std::size_t end = block.size();
  block.resize(end + rounded.size() / 2);
  std::memcpy(&block[end], rounded.data(), rounded.size() * sizeof(float));
  return intervals;
}

// Returns the count that the constructor sees.
std::size_t append(const DeclaredParameter& parameter, const ParameterValue& value,
                   std::vector<double>& block) {
  if (parameter.takes == Takes::table) return append_table(parameter.name, value, block);
  if (parameter.takes != Takes::list && value.numbers.size() != 1) {
    throw Fault(Cause::input, "the parameter '{}' takes one number, but has {}", parameter.name,
                value.numbers.size());
  }
  for (const std::complex<double>& number : value.numbers) {
    block.push_back(number.real());
    if (parameter.takes == Takes::complex) block.push_back(number.imag());
  }
  return value.numbers.size();
}

std::vector<double> lengthscales_of(const ResolvedKernel& kernel) {
  std::vector<double> lengthscales(kernel.request.dimension, 1);
  if (!kernel.declaration.has_lengthscale) return lengthscales;
  const auto given = value_of(kernel, public_parameters(kernel.declaration).front()).numbers;
  if (given.size() != 1 && given.size() != lengthscales.size()) {
    throw Fault(Cause::input, "'lengthscale' has {} numbers; give one, or one for each of {} axes",
                given.size(), lengthscales.size());
  }
  for (std::size_t k = 0; k < lengthscales.size(); ++k) {
    lengthscales[k] = given[k % given.size()].real();
    if (lengthscales[k] < 1 / kLongestLengthscale || lengthscales[k] > kLongestLengthscale) {
      throw Fault(Cause::input,
                  "'lengthscale' is {}, and its square is out of range; use other units",
                  lengthscales[k]);
    }
  }
  return lengthscales;
}

}  // namespace

ParameterBlock parameter_block(const ResolvedKernel& kernel) {
  check_names(kernel);
  const std::vector<DeclaredParameter>& parameters = kernel.declaration.parameters;
  ParameterBlock block{std::vector<double>(2 * parameters.size()), lengthscales_of(kernel)};
  std::vector<double>& numbers = block.numbers;
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    while (numbers.size() * sizeof(double) % kParameterAlignment != 0) numbers.push_back(0);
    numbers[2 * k] = static_cast<double>(numbers.size());
    const std::size_t count = append(parameters[k], value_of(kernel, parameters[k]), numbers);
    numbers[2 * k + 1] = static_cast<double>(count);
  }
  return block;
}

}  // namespace pairmat
