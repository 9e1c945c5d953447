// From settings and an input file to what the library takes.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/settings.hpp"
#include "data/input.hpp"
#include "data/shapes.hpp"
#include "pairmat/pairmat.hpp"

namespace pairmat::cli {

struct Problem {
  Options options;  // It views `arrays`.
  pairmat_operation operation = PAIRMAT_NO_TRANSPOSE;

  // By role: "points", "x", "parameter k", ...
  std::map<std::string, data::Array> arrays;
  std::map<std::string, std::string> sources;
  std::set<std::string> files;  // All that were read.

  // The given vector is x and the result y, or in a solve b and x.
  std::string given_role = "x";
  bool gives_rows = false;
  data::Cloud given_cloud;
  data::Cloud result_cloud;
  std::int64_t given_components = 1;
  std::int64_t result_components = 1;
  bool complex_kernel = false;
  std::vector<double> periodic_box;

  bool has_given() const { return arrays.contains(given_role); }
  const data::Array& given() const { return arrays.at(given_role); }  // (N, C) or (N, C, k)
  const data::Array& result_points() const;
  std::int64_t vectors() const;
  std::int64_t bytes() const;

  // Unless --applies says otherwise. Several right-hand sides are still one product.
  void expect_one_product();

  void use_random_x(std::int64_t vectors, std::uint64_t seed);

  // Room for the result, in the shape that the file gets.
  data::Array new_result() const;

  // With one right-hand side a column.
  Output flat(const data::Array& vector) const;
};

enum class Need : std::uint8_t {
  everything,
  any_vector,  // A default x is read if there is one.
  no_vector,
  declarations  // Attributes that are not at hand are left out too.
};

// `generated` stands in for the sources of an input with no file.
Problem load_problem(const Settings& settings, const data::Input& input, Need need,
                     const data::Array& generated = {});

}  // namespace pairmat::cli
