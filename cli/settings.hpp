// The options that say which product or system is meant.
#pragma once

#include <string>
#include <vector>

namespace pairmat::cli {

// As typed. Empty means not given.
struct Settings {
  std::string kernel;
  std::string at_zero;
  std::vector<std::string> parameters;  // NAME=REF, like the next two.
  std::vector<std::string> attributes;
  std::vector<std::string> target_attributes;

  std::string points;
  std::string targets;
  std::string points_in;
  std::string species;
  std::string step;

  std::string x;
  std::string weights;
  std::string left;
  std::string shift;

  std::string target_derivative;
  std::string source_derivative;
  std::string operation;
  std::string precision;
  std::string device;
  bool line_info = false;

  std::string tolerance;
  std::string method;
  std::string applies;

  bool solves = false;  // For x from b, in place of y from x.
  std::string b;
  std::string guess;
  std::string rtol;
  std::string max_iterations;
  std::string solver;
  std::string restart;
  std::string preconditioner;
  std::string neighbours;
  std::string landmarks;
  bool plain_products = false;

  // Whether the given vector has the matrix's rows, as b does, or x under a transpose.
  bool gives_rows() const { return solves == operation.empty(); }
};

}  // namespace pairmat::cli
