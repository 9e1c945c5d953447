#include "data/result.hpp"

#include "data/error.hpp"
#include "data/whole_file.hpp"
#include "data/xdmf.hpp"

namespace pairmat::data {

constexpr const char* version_attribute = "format_version";

void write_result(const std::filesystem::path& file, const Result& result, bool replace) {
  hdf5::Contents contents{{{result.name, result.values}}, result.provenance};
  if (result.history.present()) contents.datasets["history"] = result.history;
  contents.attributes[version_attribute] = result_format_version;
  const std::string xdmf =
      result.points.present() ? add_view(contents, result, file.filename()) : "";

  PartialFile partial(file);
  partial.write(hdf5::file_image(contents));
  // The side file goes first, so that a result that exists has one.
  if (!xdmf.empty()) {
    PartialFile side(side_file_of(file));
    side.write(xdmf);
    side.publish(replace || is_own_side_file(side_file_of(file)));
  }
  partial.publish(replace);
}

std::filesystem::path side_file_of(std::filesystem::path result) {
  return result.replace_extension(".xdmf");
}

bool is_result(const hdf5::Object& root) {
  return root.has_attribute(version_attribute) && root.has_attribute("pairmat_version") &&
         (root.has("y") || root.has("x"));
}

hdf5::Object open_result(const std::string& file) {
  hdf5::Object root = hdf5::Object::open(file);
  const double version = root.number(version_attribute).value_or(0);
  if (is_result(root) && version > result_format_version) {
    refuse("{}: the result has format version {}, but this pairmat reads up to {}", file, version,
           result_format_version);
  }
  return root;
}

}  // namespace pairmat::data
