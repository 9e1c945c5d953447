#include "cli/jobs.hpp"

#include "cli/selection.hpp"
#include "data/error.hpp"

namespace pairmat::cli {

Jobs::Jobs(const BatchRequest& request, const Outputs& outputs)
    : settings_(request.settings), outputs_(outputs), step_(chosen_step(request.settings)) {
  if (request.shard.empty()) return;
  const std::size_t slash = request.shard.find('/');
  const std::int64_t index = data::parse_integer(request.shard.substr(0, slash)).value_or(-1);
  const std::int64_t count = data::parse_integer(request.shard.substr(slash + 1)).value_or(0);
  if (slash == std::string::npos || index < 0 || count < 1 || index > count) {
    data::refuse("--shard takes I/N, with I from 0 to N-1 or from 1 to N, not '{}'", request.shard);
  }
  shards_ = count;
  shard_ = index % count;
}

std::optional<Job> Jobs::next() {
  std::optional<Job> job;
  while (!job) {
    if (input_.has_file() && steps_seen_ < input_.steps().size()) {
      // The share depends on no other file's steps, which a shard may fail to read.
      const std::size_t step_index = steps_seen_++;
      if (is_ours(files_opened_ - 1 + step_index)) job = job_for_step(step_index);
    } else if (files_opened_ < outputs_.inputs().size()) {
      job = open_next_file();
    } else {
      return std::nullopt;
    }
  }
  job->number = jobs_made_++;
  return job;
}

// Gives nothing for another shard's file, and for one whose steps are the jobs.
std::optional<Job> Jobs::open_next_file() {
  const std::size_t index = files_opened_++;
  const bool all_steps = settings_.step == "all";
  input_ = {};
  steps_seen_ = 0;
  if (!all_steps && !is_ours(index)) return std::nullopt;

  Job job;
  job.file = outputs_.inputs()[index];
  job.step = step_;
  job.share = static_cast<double>(shards_) / static_cast<double>(outputs_.inputs().size());
  try {
    // Opening one piece opens them all, so it is done once for a snapshot.
    job.first_piece = first_piece_of(job.file);
    if (!job.first_piece.empty()) return is_ours(index) ? std::optional(job) : std::nullopt;
    const data::Input input(job.file);
    if (all_steps && !input.steps().empty()) {
      input_ = input;
      return std::nullopt;
    }
    note_pieces(input.layout().pieces());
    job.first_piece = first_piece_of(job.file);
    job.output = outputs_.path_for(index, std::nullopt);
    job.input = input.choose({step_, settings_.species});
  } catch (...) {
    job.failure = std::current_exception();
  }
  return is_ours(index) ? std::optional(job) : std::nullopt;
}

void Jobs::note_pieces(const data::Names& pieces) {
  later_pieces_.clear();
  first_piece_.clear();
  for (const std::string& piece : pieces) {
    if (!outputs_.is_input(piece)) continue;
    if (first_piece_.empty()) {
      first_piece_ = piece;
    } else {
      later_pieces_.push_back(piece);
    }
  }
}

std::string Jobs::first_piece_of(const std::string& file) const {
  return data::contains(later_pieces_, file) ? first_piece_ : "";
}

Job Jobs::job_for_step(std::size_t step_index) {
  Job job;
  job.file = input_.file();
  job.step = input_.steps()[step_index];
  job.share = static_cast<double>(shards_) /
              static_cast<double>(outputs_.inputs().size() * input_.steps().size());
  try {
    job.output = outputs_.path_for(files_opened_ - 1, job.step);
    job.input = input_.choose({job.step, settings_.species});
  } catch (...) {
    job.failure = std::current_exception();
  }
  return job;
}

}  // namespace pairmat::cli
