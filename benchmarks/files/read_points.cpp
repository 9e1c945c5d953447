// Reads a file's points as `pairmat apply` does, and prints the seconds and the peak memory.
#include <fmt/core.h>

#include <chrono>
#include <fstream>
#include <string>

#include "data/input.hpp"
#include "data/shapes.hpp"

namespace {

// getrusage would count the parent's memory from before the exec.
std::string peak_kilobytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  status >> word;
  return word;
}

}  // namespace

int main(int count, char** words) {
  using namespace pairmat::data;
  if (count != 2) return 2;
  const auto start = std::chrono::steady_clock::now();
  const Input input(words[1]);
  const Field stored = input.default_points();
  const Array points = read(as_cloud(stored, {PointsIn::unknown, {}, 3}).points);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  fmt::print("{} {} {}\n", seconds.count(), points.bytes().size(), peak_kilobytes());
}
