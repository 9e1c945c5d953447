// An input file, and the numbers that a REF names in it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/field.hpp"
#include "data/hdf5/object.hpp"
#include "data/layouts/layout.hpp"

namespace pairmat::data {

// Which part of a file is meant. What is left open must be the only one there is.
struct Choice {
  std::optional<std::int64_t> step;
  std::string species;  // One, a comma-separated list, or "all".
};

class Input {
 public:
  // With no file, a REF is numbers or names its own file.
  Input() = default;
  explicit Input(const std::string& file);

  // The same open file. A step or a species that it does not have is refused.
  Input choose(Choice choice) const;

  bool has_file() const { return opened_ != nullptr; }
  const std::string& file() const { return root().file(); }
  const hdf5::Object& root() const { return opened_->root; }
  const Layout& layout() const { return *opened_->layout; }
  const Steps& steps() const { return opened_->steps; }

  // Names are looked for among the points' quantities first, and then from the root.
  Field field(const std::string& reference) const;
  std::optional<Field> find(const std::string& name) const;

  // The file that a REF names if it names nothing inside it, as in "--targets grid.h5".
  std::optional<Input> whole_file(const std::string& reference) const;

  Field default_points() const;

  // /x, or the masses or charges, unless they are coordinates of these points.
  std::optional<Field> default_vector(const Field& points) const;

  // /b, unless it is a coordinate of these points.
  std::optional<Field> default_right_hand_side(const Field& points) const;

  // What has a value for each of the points, and is not one of their coordinates.
  Names possible_vectors(const Field& points) const;

  // Empty also where the step or the species is still open.
  std::vector<double> periodic_box() const;

 private:
  struct Opened {
    hdf5::Object root;
    std::unique_ptr<Layout> layout;
    Steps steps;
  };

  Input other_file(const std::string& file) const;
  std::int64_t step() const;
  std::vector<Part> parts() const;
  std::optional<Field> over_parts(
      const std::string& what, const std::function<std::optional<Field>(const Part&)>& get) const;
  bool is_the_layouts_own(const Field& points) const;
  Field item(const std::string& text) const;

  std::shared_ptr<const Opened> opened_;
  Choice choice_;
};

}  // namespace pairmat::data
