#include "cli/tally.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/report.hpp"

namespace pairmat::cli {
namespace {

std::string name_of(const Job& job) {
  return job.step ? fmt::format("{} (step {})", job.file, *job.step) : job.file;
}

std::string json_line(const Job& job, const Outcome& outcome) {
  Json line = outcome.run;
  line.erase("kernel_source").set("input", job.file);
  if (job.step) line.set("step", *job.step);
  const bool failed = outcome.failure.status != exit_done;
  if (failed ? outcome.has_result() : job.first_piece.empty())
    line.set("output", job.output.string());
  if (failed) return with_failure(line, outcome.failure).dump();
  if (!outcome.skipped.empty()) line.set("message", outcome.skipped);
  return line.set("status", outcome.skipped.empty() ? "done" : "skipped").dump();
}

}  // namespace

Tally::Lines Tally::lines_for(const Job& job, const Outcome& outcome) const {
  Lines lines{json_ ? json_line(job, outcome) : "", outcome.failure.message};
  if (job.step && is_batch_ && !lines.error.empty()) {
    lines.error += fmt::format(" (step {})", *job.step);
  }
  if (json_ || !lines.error.empty()) return lines;
  if (!outcome.skipped.empty()) {
    return {fmt::format("{}: skipped: {}", name_of(job), outcome.skipped), ""};
  }

  const Json& run = outcome.run;
  const Json datasets = run["datasets"];
  const char* given = datasets.has("b") ? "b" : "x";
  data::Names parts{headline(run), fmt::format("points {}, {} {}", datasets["points"].text(), given,
                                               datasets[given].text())};
  for (const std::string& part : task_.summarise(run)) parts.push_back(part);
  for (const std::string& remark : remarks(run)) parts.push_back(remark);
  lines.output =
      fmt::format("{} -> {}{}{}", name_of(job), job.output.string(), is_batch_ ? ": " : "\n  ",
                  data::joined(parts, is_batch_ ? "; " : "\n  "));
  return lines;
}

void Tally::draw_bar(const std::string& note) {
  double done = finished_share_;
  for (const auto& [number, share] : running_) done += share;
  bar_.show(done, free_share_, note);
}

void Tally::show_progress(const Job& job, double fraction, const std::string& note) {
  const std::lock_guard lock(mutex_);
  running_[job.number] = job.share * fraction;
  draw_bar(note);
}

void Tally::add(const Job& job, const Outcome& outcome) {
  const Lines lines = lines_for(job, outcome);
  const std::lock_guard lock(mutex_);
  running_.erase(job.number);
  finished_share_ += job.share;
  status_ = std::max(status_, outcome.failure.status);
  if (outcome.failure.status != exit_done) {
    failed_.push_back(name_of(job));
    if (!outcome.has_result()) free_share_ += job.share;
  } else if (!outcome.skipped.empty()) {
    ++skipped_;
    free_share_ += job.share;
  } else {
    ++done_;
    device_ = outcome.run["device"].text();
  }

  waiting_[job.number] = lines;
  while (const auto next = waiting_.extract(printed_)) {
    ++printed_;
    if (!next.mapped().error.empty()) print_error(next.mapped().error);
    if (!next.mapped().output.empty()) print(next.mapped().output);
  }
  if (is_batch_) draw_bar();
}

int Tally::close() {
  const std::lock_guard lock(mutex_);
  if (!is_batch_ && printed_ > 0) return status_;
  std::ranges::sort(failed_);
  const std::string summary = fmt::format(
      "{} done{}, {} skipped, {} failed, in {}{}", done_, device_.empty() ? "" : " on " + device_,
      skipped_, failed_.size(), duration(stopwatch_.seconds()),
      failed_.empty() ? "" : "; failed: " + data::listed(failed_));
  // Standard output keeps to one line of JSON a job.
  (json_ ? print_note : print)(summary);
  return status_;
}

}  // namespace pairmat::cli
