#include "data/hdf5/object.hpp"

#include <cstring>
#include <utility>

#include "data/error.hpp"
#include "data/hdf5/library.hpp"

namespace pairmat::data::hdf5 {
namespace {

// Attributes and lists of names are small. A larger one is a damaged size.
constexpr hssize_t max_small_bytes = hssize_t{1} << 26;

hssize_t small_count(hid_t space, std::size_t item_bytes) {
  const hssize_t count = H5Sget_simple_extent_npoints(space);
  return count > 0 && item_bytes > 0 && count <= max_small_bytes / static_cast<hssize_t>(item_bytes)
             ? count
             : 0;
}

template <class Read>
Names read_strings(hid_t type, hid_t space, const Read& read) {
  if (H5Tget_class(type) != H5T_STRING) return {};
  const std::size_t size = H5Tget_size(type);
  Names strings(small_count(space, size));
  if (strings.empty()) return {};
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> pointers(strings.size());
    if (read(static_cast<void*>(pointers.data())) < 0) return {};
    for (std::size_t k = 0; k < strings.size(); ++k) {
      if (pointers[k] != nullptr) strings[k] = pointers[k];
      H5free_memory(pointers[k]);
    }
    return strings;
  }
  std::vector<char> characters(strings.size() * size);
  if (read(characters.data()) < 0) return {};
  for (std::size_t k = 0; k < strings.size(); ++k) {
    strings[k].assign(&characters[k * size], strnlen(&characters[k * size], size));
    strings[k].erase(strings[k].find_last_not_of(' ') + 1);  // Fortran pads with blanks.
  }
  return strings;
}

herr_t add_name(hid_t, const char* name, const H5L_info_t*, void* names) {
  static_cast<Names*>(names)->emplace_back(name);
  return 0;
}

std::string why_link_fails(hid_t group, const std::string& name, const std::string& cause) {
  H5L_info_t link{};
  if (H5Lget_info(group, name.c_str(), &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD) {
    return fmt::format("is damaged ({})", cause);
  }
  if (cause.find("too many links") != std::string::npos) return "is part of a cycle of links";
  std::vector<char> value(link.u.val_size + 1);
  H5Lget_val(group, name.c_str(), value.data(), link.u.val_size, H5P_DEFAULT);
  const char* file = nullptr;
  const char* path = nullptr;
  if (link.type == H5L_TYPE_EXTERNAL &&
      H5Lunpack_elink_val(value.data(), link.u.val_size, nullptr, &file, &path) >= 0) {
    return fmt::format("is an external link to {}:{}, which is missing or unreadable", file, path);
  }
  return fmt::format("is a link to {}, which is missing", value.data());
}

}  // namespace

Object::Object(Id id, std::string file, std::string path)
    : id_(std::make_shared<const Id>(std::move(id))),
      file_(std::move(file)),
      path_(std::move(path)) {}

bool Object::is_group() const {
  const Lock lock;
  return H5Iget_type(*id()) == H5I_GROUP;
}

Names Object::children() const {
  const Lock lock;
  Names names;
  if (is_group() && H5Literate(*id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add_name, &names) < 0) {
    refuse("{} is damaged ({})", label(), last_cause());
  }
  return names;
}

Names Object::descendants() const {
  const Lock lock;
  Names paths;
  if (is_group() && H5Lvisit(*id(), H5_INDEX_NAME, H5_ITER_INC, add_name, &paths) < 0) {
    refuse("{} is damaged ({})", label(), last_cause());
  }
  for (std::string& path : paths) path = child_path(path_, path);
  return paths;
}

bool Object::has(const std::string& name) const {
  const Lock lock;
  if (!is_group()) return false;
  const htri_t exists = H5Lexists(*id(), name.c_str(), H5P_DEFAULT);
  if (exists < 0) refuse("{} is damaged ({})", label(), last_cause());
  return exists > 0;
}

std::string Object::link_target(const std::string& name) const {
  const Lock lock;
  H5L_info_t link{};
  if (H5Lget_info(*id(), name.c_str(), &link, H5P_DEFAULT) < 0 || link.type != H5L_TYPE_SOFT) {
    return name;
  }
  std::vector<char> target(link.u.val_size + 1);
  H5Lget_val(*id(), name.c_str(), target.data(), link.u.val_size, H5P_DEFAULT);
  return target.data();
}

std::optional<Object> Object::child(const std::string& name) const {
  const Lock lock;
  if (!has(name)) return std::nullopt;
  const std::string path = child_path(path_, name);
  Id opened(H5Oopen(*id(), name.c_str(), H5P_DEFAULT));
  if (!opened) refuse("{}: {} {}", file_, path, why_link_fails(*id(), name, last_cause()));
  return Object(std::move(opened), file_, path);
}

std::optional<Object> Object::find(const std::string& relative) const {
  std::optional<Object> object = *this;
  for (const std::string& name : split(child_path("/", relative), '/')) {
    object = object->child(name);
    if (!object) break;
  }
  return object;
}

Object Object::at(const std::string& relative) const {
  std::optional<Object> object = find(relative);
  if (!object) refuse("{}: {} is missing", file_, child_path(path_, relative));
  return *std::move(object);
}

bool Object::has_attribute(const std::string& name) const {
  const Lock lock;
  const htri_t exists = H5Aexists(*id(), name.c_str());
  if (exists < 0) refuse("{} has damaged attributes ({})", label(), last_cause());
  return exists > 0;
}

std::vector<double> Object::numbers(const std::string& name) const {
  const Lock lock;
  if (!has_attribute(name)) return {};
  const Id attribute(H5Aopen(*id(), name.c_str(), H5P_DEFAULT));
  std::vector<double> values(small_count(*Id(H5Aget_space(*attribute)), sizeof(double)));
  if (values.empty() || H5Aread(*attribute, H5T_NATIVE_DOUBLE, values.data()) < 0) return {};
  return values;
}

std::optional<double> Object::number(const std::string& name) const {
  const std::vector<double> values = numbers(name);
  return values.empty() ? std::nullopt : std::optional(values.front());
}

Names Object::texts(const std::string& name) const {
  const Lock lock;
  if (!has_attribute(name)) return {};
  const Id attribute(H5Aopen(*id(), name.c_str(), H5P_DEFAULT));
  const Id type(H5Aget_type(*attribute));
  return read_strings(*type, *Id(H5Aget_space(*attribute)),
                      [&](void* buffer) { return H5Aread(*attribute, *type, buffer); });
}

std::string Object::text(const std::string& name) const {
  const Names values = texts(name);
  return values.empty() ? "" : values.front();
}

Names Object::strings() const {
  const Lock lock;
  const Id type(H5Dget_type(*id()));
  return read_strings(*type, *Id(H5Dget_space(*id())), [&](void* buffer) {
    return H5Dread(*id(), *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer);
  });
}

std::optional<double> Object::fill_value() const {
  const Lock lock;
  const Id creation(H5Dget_create_plist(*id()));
  H5D_fill_value_t kind = H5D_FILL_VALUE_UNDEFINED;
  double value = 0;
  if (H5Pfill_value_defined(*creation, &kind) < 0 || kind != H5D_FILL_VALUE_USER_DEFINED ||
      H5Pget_fill_value(*creation, H5T_NATIVE_DOUBLE, &value) < 0) {
    return std::nullopt;
  }
  return value;
}

bool Object::is_bit_field() const {
  const Lock lock;
  return H5Tget_class(*Id(H5Dget_type(*id()))) == H5T_BITFIELD;
}

int Object::bits() const {
  const Lock lock;
  return static_cast<int>(8 * H5Tget_size(*Id(H5Dget_type(*id()))));
}

}  // namespace pairmat::data::hdf5
