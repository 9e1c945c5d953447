// What each command is told, and the function that runs it and returns the exit status.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/settings.hpp"
#include "data/clouds.hpp"

namespace pairmat::cli {

struct BatchRequest {
  Settings settings;
  std::vector<std::string> inputs;
  std::string output;
  std::string shard;
  bool overwrite = false;
  bool resume = false;
  bool xdmf = false;
  bool json = false;
};

struct ApplyRequest : BatchRequest {};

struct SolveRequest : BatchRequest {
  SolveRequest() { settings.solves = true; }
};

struct ValidateRequest {
  Settings settings;
  std::string input;
  std::string result;
  std::string rows;
  std::uint64_t seed = 0;
  double bound = 0;
  bool json = false;
};

struct InfoRequest {
  Settings settings;
  std::vector<std::string> inputs;
  bool json = false;
};

struct GenerateRequest {
  data::CloudRecipe cloud;
  std::string output;
  bool overwrite = false;
  bool json = false;
};

struct InspectRequest {
  Settings settings;
  std::string input;
  std::string architecture;
  std::int64_t dimension = 3;
  bool ptx = false;
  bool json = false;
};

struct BenchRequest {
  Settings settings;
  std::string input;
  data::CloudRecipe cloud;
  std::int64_t vectors = 1;
  std::int64_t repeats = 0;
  bool json = false;
};

int run(const ApplyRequest& request);
int run(const SolveRequest& request);
int run(const ValidateRequest& request);
int run(const InfoRequest& request);
int run(const GenerateRequest& request);
int run(const InspectRequest& request);
int run(const BenchRequest& request);

std::string library_version();

}  // namespace pairmat::cli
