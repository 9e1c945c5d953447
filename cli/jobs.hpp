// The results that a batch has to make, one after the other.
#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <optional>
#include <string>

#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "data/input.hpp"

namespace pairmat::cli {

struct Job {
  std::int64_t number = 0;  // In the order of the reports.
  std::string file;
  std::optional<std::int64_t> step;
  data::Input input;
  std::filesystem::path output;
  double share = 0;         // Of the whole run, for the progress bar.
  std::string first_piece;  // The input whose result covers this piece of a snapshot.
  std::exception_ptr failure;
};

// Opens each input only when its turn comes.
class Jobs {
 public:
  Jobs(const BatchRequest& request, const Outputs& outputs);

  std::optional<Job> next();

 private:
  bool is_ours(std::size_t position) const { return position % shards_ == shard_; }
  std::optional<Job> open_next_file();
  std::string first_piece_of(const std::string& file) const;
  void note_pieces(const data::Names& pieces);
  Job job_for_step(std::size_t step_index);

  const Settings& settings_;
  const Outputs& outputs_;
  std::optional<std::int64_t> step_;
  std::size_t shard_ = 0;
  std::size_t shards_ = 1;

  std::int64_t jobs_made_ = 0;
  std::size_t files_opened_ = 0;
  data::Input input_;  // With --step all: the file whose steps are being handed out.
  std::size_t steps_seen_ = 0;
  std::string first_piece_;  // Among the inputs, of the latest snapshot in pieces.
  data::Names later_pieces_;
};

}  // namespace pairmat::cli
