// Most of these tests' time goes to compilers, which use one core each.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace pairmat::test {

inline void in_parallel(std::size_t count, const std::function<void(std::size_t)>& run) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads(std::clamp(std::thread::hardware_concurrency(), 1U, 4U));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t k = next++; k < count; k = next++) EXPECT_NO_THROW(run(k)) << "case " << k;
    });
  }
}

}  // namespace pairmat::test
