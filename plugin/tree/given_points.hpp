// The points on the device as they were given, and the stages that make a tree of them.
#pragma once

#include "kernels/compile/program_text.hpp"
#include "plugin/tree/setting.hpp"

namespace pairmat {

// The stages that need no kernel.
class TreeStagesOn {
 public:
  explicit TreeStagesOn(const Setting& setting);

  template <class Arguments>
  void run(const char* stage, const Arguments& arguments, Index end, Index begin = 0) const {
    queue_.launch(program_->program->stage(stage), &arguments, begin, end);
  }

 private:
  Queue& queue_;
  std::shared_ptr<const LoadedProgram> program_;
};

// The sides that have arrays of their own.
std::vector<int> distinct_sides(const Problem& problem);

struct GivenPoints {
  // Refuses points that are not finite, or too far apart.
  explicit GivenPoints(const Setting& setting);

  // Makes a tree keep the points that one reaches over in its near field.
  void find_extents(const Setting& setting);

  struct Extents {
    Buffer values;
    double largest = 0;
  };

  TreeStagesOn stages;
  Extents extents[2];
  Coordinates::OnDevice sides[2];
  Widths lower{};
  Widths upper{};
};

}  // namespace pairmat
