// The reports of a batch, printed in the order of the jobs, and its summary.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "cli/console.hpp"
#include "cli/failure.hpp"
#include "cli/jobs.hpp"
#include "cli/json.hpp"
#include "cli/pipeline.hpp"

namespace pairmat::cli {

struct Outcome {
  Json run;             // If a result was written.
  std::string skipped;  // Or else why it was not needed.
  Failure failure;

  bool has_result() const { return !run.keys().empty(); }
};

// For any thread.
class Tally {
 public:
  Tally(bool json, bool is_batch, const Task& task)
      : json_(json), is_batch_(is_batch), task_(task) {}

  void show_progress(const Job& job, double fraction, const std::string& note);
  void add(const Job& job, const Outcome& outcome);

  // Returns the worst exit status.
  int close();

 private:
  struct Lines {
    std::string output;
    std::string error;
  };

  Lines lines_for(const Job& job, const Outcome& outcome) const;
  void draw_bar(const std::string& note = "");

  const bool json_;
  const bool is_batch_;
  const Task& task_;
  Stopwatch stopwatch_;
  ProgressBar bar_;

  std::mutex mutex_;
  std::map<std::int64_t, Lines> waiting_;
  std::map<std::int64_t, double> running_;  // The share of the run that each job has done.
  std::int64_t printed_ = 0;
  std::int64_t done_ = 0;
  std::int64_t skipped_ = 0;
  data::Names failed_;
  int status_ = exit_done;
  double finished_share_ = 0;
  double free_share_ = 0;  // Of jobs that took no time.
  std::string device_;
};

}  // namespace pairmat::cli
