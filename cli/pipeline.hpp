// Takes each input of `apply` or `solve` from its file to its result.
#pragma once

#include <functional>
#include <string>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/problem.hpp"
#include "data/result.hpp"

namespace pairmat::cli {

// What the commands do differently. Several threads use one task at once.
class Task {
 public:
  using ShowProgress = std::function<void(double fraction, const std::string& note)>;

  virtual ~Task() = default;

  // Before it is known whether the result is up to date.
  virtual void adjust(Problem& problem) const = 0;

  // Beside other jobs' work on the device.
  virtual void prepare(const Problem& problem, const Operator& op, const Output& values) const = 0;

  // With the device to itself. Fills the result, and returns what the report gains. If that has
  // a `message`, the result is stored but the job has failed.
  virtual Json compute(const Problem& problem, Operator& op, data::Result& result,
                       const ShowProgress& show) const = 0;

  // Parts of the text report.
  virtual data::Names summarise(const Json& run) const = 0;
};

int run_batch(const BatchRequest& request, const Task& task);

}  // namespace pairmat::cli
