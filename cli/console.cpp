#include "cli/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <mutex>

#include "data/error.hpp"

namespace pairmat::cli {
namespace {

std::mutex console_mutex;
bool bar_is_drawn = false;

void erase_bar() {
  if (bar_is_drawn) std::fputs("\r\x1b[K", stderr);
  bar_is_drawn = false;
}

// With a note beside it, it is shorter, so that the line does not wrap at 80 columns.
std::string bar_text(double done, double skipped, double elapsed, bool has_note) {
  const std::size_t width = has_note ? 15 : 30;
  done = std::min(done, 1.0);
  const std::string filled(static_cast<std::size_t>(done * width), '#');
  const double left = std::max(1.0, std::ceil(elapsed * (1 - done) / (done - skipped)));
  return fmt::format("[{:<{}}] {:3.0f}%  {} left{}", filled, width, std::floor(100 * done),
                     duration(left), has_note ? "; " : "");
}

bool write_line(std::FILE* stream, std::string text) {
  const auto is_control = [](unsigned char c) {
    return (c < ' ' && c != '\n' && c != '\t') || c == 0x7f;
  };
  std::erase(text, '\r');
  std::ranges::replace_if(text, is_control, '?');
  if (!text.ends_with('\n')) text += '\n';
  const std::lock_guard lock(console_mutex);
  erase_bar();
  return std::fputs(text.c_str(), stream) >= 0 && std::fflush(stream) == 0;
}

}  // namespace

void print(const std::string& text) {
  if (!write_line(stdout, text)) throw data::SystemError("standard output cannot be written");
}

void print_note(const std::string& text) { write_line(stderr, text); }
void print_error(const std::string& message) { write_line(stderr, "pairmat: " + message); }

void print_entry(const std::string& label, const std::string& text) {
  print(fmt::format("  {:<14} {}", label, text));
}

std::string counted(std::int64_t count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string duration(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", seconds * 1e3);
  if (seconds < 60) return fmt::format("{:.3g} s", seconds);
  const auto whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

ProgressBar::~ProgressBar() {
  const std::lock_guard lock(console_mutex);
  erase_bar();
}

void ProgressBar::show(double done, double skipped, const std::string& note) {
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  if (!on_terminal) return;
  const std::lock_guard lock(console_mutex);
  const double elapsed = stopwatch_.seconds();
  if (elapsed < next_drawing_ || (done <= skipped && note.empty())) return;
  next_drawing_ = elapsed + 0.1;
  const std::string bar = done > skipped ? bar_text(done, skipped, elapsed, !note.empty()) : "";
  std::fputs(fmt::format("\r{}{}\x1b[K", bar, note).c_str(), stderr);
  bar_is_drawn = true;
}

}  // namespace pairmat::cli
