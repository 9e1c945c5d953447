#include "data/layouts/layout.hpp"

#include <numeric>

#include "data/error.hpp"

namespace pairmat::data {

std::unique_ptr<Layout> recognise(const hdf5::Object& root) {
  for (const auto reader : {openpmd_layout, vtkhdf_layout, gadget_layout, h5part_layout,
                            h5md_layout, netcdf_grid_layout, triangles_layout}) {
    if (std::unique_ptr<Layout> layout = reader(root)) return layout;
  }
  return plain_layout(root);
}

Steps steps_by_index(std::int64_t count, const std::string& where) {
  constexpr std::int64_t max_steps = 10'000'000;
  if (count > max_steps) refuse("{} has {} steps, but the limit is {}", where, count, max_steps);
  if (count <= 0) refuse("{} holds no steps", where);
  Steps steps(count);
  std::iota(steps.begin(), steps.end(), 0);
  return steps;
}

}  // namespace pairmat::data
