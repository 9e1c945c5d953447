// Which datasets the settings mean for the points and the vector. Nothing is read yet.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/settings.hpp"
#include "data/input.hpp"
#include "data/shapes.hpp"

namespace pairmat::cli {

// What --step says, unless it is "all".
std::optional<std::int64_t> chosen_step(const Settings& settings);

// For commands that take one step of one file. An empty name gives an input with no file.
data::Input open_input(const std::string& file, const Settings& settings);

// Some points, and the file in which their attributes are looked for.
struct Side {
  data::Cloud cloud;
  data::Input input;
  bool is_default = false;  // The layout's own points.
};

struct Selection {
  Side sources;
  std::optional<Side> targets;
  std::optional<data::Field> vector;  // x, or for a solve b.
  std::string why_no_vector;
};

// With `on_triangles`, the default sources are the centroids.
Selection select(const Settings& settings, const data::Input& input, bool on_triangles = false);

// The same for sources that are in memory.
Selection select(const Settings& settings, const data::Array& points);

}  // namespace pairmat::cli
