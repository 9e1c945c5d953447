// The options that say which product is meant. They are the same for every command.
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
};

}  // namespace pairmat::cli
