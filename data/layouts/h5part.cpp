// H5Part and H5hut: a group Step#n for each step, with one dataset a quantity.
#include <map>
#include <utility>

#include "data/error.hpp"
#include "data/layouts/layout.hpp"
#include "data/paths.hpp"

namespace pairmat::data {
namespace {

using hdf5::Object;
using Groups = std::map<std::int64_t, std::string>;

class H5Part final : public Layout {
 public:
  H5Part(Object root, Groups groups) : root_(std::move(root)), groups_(std::move(groups)) {}

  std::string name() const override { return "H5Part"; }

  Steps steps() const override {
    Steps steps;
    for (const auto& [step, group] : groups_) steps.push_back(step);
    return steps;
  }

  Field points(const Part& part) const override {
    // The second set is what ParaView's writer calls them.
    for (const Names& axes : {Names{"x", "y", "z"}, {"Coords_0", "Coords_1", "Coords_2"}}) {
      std::vector<Field> columns;
      for (const std::string& axis : axes) {
        if (std::optional<Field> column = quantity(part, axis)) columns.push_back(*column);
      }
      if (!columns.empty()) return side_by_side(columns);
    }
    ask("{} has no x, y and z; give --points from: {}", group(part).label(),
        listed(quantities(part)));
  }

  Names quantities(const Part& part) const override { return group(part).children(); }

  std::optional<Field> quantity(const Part& part, const std::string& name) const override {
    return find_field(group(part), name);
  }

  std::optional<Field> masses_or_charges(const Part& part) const override {
    const std::optional<Field> charges = quantity(part, "q");
    return charges ? charges : masses_or_charges_in(root_, group(part).path());
  }

 private:
  Object group(const Part& part) const { return root_.at(groups_.at(part.step)); }

  Object root_;
  Groups groups_;
};

}  // namespace

std::unique_ptr<Layout> h5part_layout(const Object& root) {
  // H5hut lets a writer rename the groups, and pad their numbers.
  const std::string renamed = root.text("__stepname__");
  Groups groups;
  for (const std::string& name : root.children()) {
    for (const std::string& prefix :
         {renamed + '#', std::string("Step#"), std::string("Particles#")}) {
      if (const auto step = number_after(prefix, name)) groups.emplace(*step, name);
    }
  }
  if (groups.empty()) return nullptr;
  return std::make_unique<H5Part>(root, std::move(groups));
}

}  // namespace pairmat::data
