#include "data/xdmf.hpp"

#include <fstream>

#include "data/error.hpp"

namespace pairmat::data {
namespace {

std::string escaped(const std::string& text) {
  std::string result;
  for (const char c : text) {
    result += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  }
  return result;
}

Array in_three_dimensions(const Array& points) {
  const std::int64_t dimension = points.width();
  Array padded({points.rows(), 3});
  const std::span<double> values = padded.reals();
  for (std::int64_t k = 0; k < std::ssize(values); ++k) {
    values[k] = k % 3 < dimension ? points[k / 3 * dimension + k % 3] : 0;
  }
  return padded;
}

// Every `stride`-th real of the values, as (points, components).
Array strand(const Result& result, std::int64_t components, std::int64_t first,
             std::int64_t stride) {
  Array array({result.points.rows(), components});
  const std::span<double> values = array.reals();
  for (std::int64_t k = 0; k < std::ssize(values); ++k)
    values[k] = result.values[first + k * stride];
  return array;
}

}  // namespace

void check_viewable(std::int64_t dimension, const std::string& file_name) {
  if (dimension > 3) refuse("--xdmf shows up to 3 dimensions, but the points have {}", dimension);
  if (file_name.find(':') != std::string::npos) {
    refuse("{}: XDMF cannot refer to a file with a colon in its name", file_name);
  }
}

bool is_own_side_file(const std::string& file) {
  std::string start(256, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return start.find(R"(<Grid Name="pairmat")") != std::string::npos;
}

std::string add_view(hdf5::Contents& contents, const Result& result, const std::string& file_name) {
  check_viewable(result.points.width(), file_name);
  const std::int64_t count = result.points.rows();
  const auto item = [&](const std::string& dataset, std::int64_t width) {
    return fmt::format(
        R"(        <DataItem Format="HDF" NumberType="Float" Precision="8" Dimensions="{}{}">{}:/{}</DataItem>)",
        count, width > 1 ? fmt::format(" {}", width) : "", escaped(file_name), dataset);
  };

  contents.datasets["view_points"] = in_three_dimensions(result.points);
  std::string text = fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<Xdmf Version="3.0">
  <Domain>
    <Grid Name="pairmat" GridType="Uniform">
      <Topology TopologyType="Polyvertex" NumberOfElements="{}" NodesPerElement="1"/>
      <Geometry GeometryType="XYZ">
{}
      </Geometry>
)",
                                 count, item("view_points", 3));

  // XDMF has scalars and vectors of three, so other components are shown one by one.
  const std::int64_t components = result.components == 3 ? 3 : 1;
  const std::int64_t parts = result.values.scalar().reals();
  const std::int64_t strands = result.values.width() / components * parts;
  for (std::int64_t k = 0; k < strands; ++k) {
    std::string name = strands > parts ? fmt::format("{}_{}", result.name, k / parts) : result.name;
    if (parts == 2) name += k % 2 == 0 ? "_real" : "_imag";
    const std::string dataset = strands == 1 ? name : "view_" + name;
    if (strands > 1) contents.datasets[dataset] = strand(result, components, k, strands);
    const char* kind = components == 3 ? "Vector" : "Scalar";
    text += fmt::format(R"(      <Attribute Name="{}" AttributeType="{}" Center="Node">
{}
      </Attribute>
)",
                        name, kind, item(dataset, components));
  }
  return text + "    </Grid>\n  </Domain>\n</Xdmf>\n";
}

}  // namespace pairmat::data
