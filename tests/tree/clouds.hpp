// Seeded clouds that are hard on a tree in different ways.
#pragma once

#include <string>

#include "tests/plugin/dense.hpp"

namespace pairmat::test {

// "cube", "sphere", "plummer", "plane", "line", "clusters" (two, far apart) or "faces" (of boxes).
Dense cloud_named(const std::string& name, Index count, Index dimension = 3, unsigned seed = 1);

}  // namespace pairmat::test
