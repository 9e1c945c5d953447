// Where a family of files keeps its points. Each has one small reader in this folder.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/field.hpp"
#include "data/hdf5/object.hpp"
#include "data/text.hpp"

namespace pairmat::data {

using Steps = std::vector<std::int64_t>;

// One species at one time. The step is 0 and the species empty where a file has none.
struct Part {
  std::int64_t step = 0;
  std::string species;
};

class Layout {
 public:
  Layout() = default;
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;
  virtual ~Layout() = default;

  virtual std::string name() const = 0;

  // In ascending order.
  virtual Steps steps() const { return {}; }
  virtual Names species(std::int64_t /*step*/) const { return {""}; }

  // Whether all species together are the default, rather than a choice for the user.
  virtual bool species_form_one_cloud() const { return false; }

  virtual Field points(const Part& part) const = 0;

  // Whether the layout leaves open which axis of the points counts them.
  virtual bool points_may_be_columns() const { return false; }

  // What else the points have, by name.
  virtual Names quantities(const Part& part) const = 0;
  virtual std::optional<Field> quantity(const Part& part, const std::string& name) const = 0;
  virtual std::optional<Field> masses_or_charges(const Part& /*part*/) const { return {}; }

  // For an absolute path whose dataset, taken as it stands, would mislead.
  using ChosenStep = std::function<std::int64_t()>;
  virtual std::optional<Field> at_path(const std::string& /*path*/, const ChosenStep&) const {
    return {};
  }

  // The lengths of the edges, if the file declares a periodic box.
  virtual std::vector<double> periodic_box(const Part& /*part*/) const { return {}; }

  // The files that together hold a snapshot, if it has several.
  virtual Names pieces() const { return {}; }
};

// The first layout that recognises the file.
std::unique_ptr<Layout> recognise(const hdf5::Object& root);

// Each gives nothing for a file of another kind, except the last.
std::unique_ptr<Layout> openpmd_layout(const hdf5::Object& root);
std::unique_ptr<Layout> vtkhdf_layout(const hdf5::Object& root);
std::unique_ptr<Layout> h5md_layout(const hdf5::Object& root);
std::unique_ptr<Layout> gadget_layout(const hdf5::Object& root);
std::unique_ptr<Layout> h5part_layout(const hdf5::Object& root);
std::unique_ptr<Layout> netcdf_grid_layout(const hdf5::Object& root);
std::unique_ptr<Layout> triangles_layout(const hdf5::Object& root);
std::unique_ptr<Layout> plain_layout(const hdf5::Object& root);

// 0, 1, ... count - 1. A count beyond the limit is refused.
Steps steps_by_index(std::int64_t count, const std::string& where);

// The masses or charges that lie beside the points of a plain file. Both at once are refused.
std::optional<Field> masses_or_charges_in(const hdf5::Object& root, const std::string& group);

}  // namespace pairmat::data
