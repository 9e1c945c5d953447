// Everything that the program prints, from any thread.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace pairmat::cli {

// Each adds a line break. Control characters, which a file's names could hold, are shown as '?'.
void print(const std::string& text);
void print_note(const std::string& text);  // On standard error, like the next.
void print_error(const std::string& message);

// "  label        text"
void print_entry(const std::string& label, const std::string& text);

std::string counted(std::int64_t count, const std::string& noun);
std::string duration(double seconds);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Drawn on standard error if that is a terminal, once the work has taken a moment.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // The time left is reckoned from the part of `done` that was not `skipped`. Until there is
  // such a part, the note stands alone.
  void show(double done, double skipped = 0, const std::string& note = "");

 private:
  Stopwatch stopwatch_;
  double next_drawing_ = 0.3;
};

}  // namespace pairmat::cli
