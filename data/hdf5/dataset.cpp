// Turns a dataset, or a member of its records, into a field.
#include <algorithm>
#include <array>
#include <utility>

#include "data/error.hpp"
#include "data/hdf5/library.hpp"
#include "data/hdf5/object.hpp"
#include "data/hdf5/parallel_read.hpp"
#include "data/hdf5/storage.hpp"

namespace pairmat::data::hdf5 {
namespace {

using Sides = std::array<hsize_t, H5S_MAX_RANK>;

Names member_names(hid_t type) {
  Names names;
  for (int k = 0; H5Tget_class(type) == H5T_COMPOUND && k < H5Tget_nmembers(type); ++k) {
    char* name = H5Tget_member_name(type, k);
    names.emplace_back(name != nullptr ? name : "");
    H5free_memory(name);
  }
  return names;
}

Id member_type(hid_t type, const std::string& name) {
  return Id(H5Tget_member_type(type, H5Tget_member_index(type, name.c_str())));
}

Id type_of(const Object& dataset, const Names& member) {
  Id type(H5Dget_type(*dataset.id()));
  for (const std::string& name : member) type = member_type(*type, name);
  return type;
}

// The names of the real and the imaginary part, if the record is a complex number.
Names complex_parts(hid_t type) {
  Names names = member_names(type);
  if (names.size() != 2) return {};
  if (lower_case(names[0]).starts_with('i')) std::swap(names[0], names[1]);
  const bool known = contains({"r i", "re im", "real imag", "real imaginary"},
                              lower_case(names[0] + ' ' + names[1]));
  // An integer `i` beside a real `r` is an index and a radius.
  const bool alike =
      known && H5Tequal(*member_type(type, names[0]), *member_type(type, names[1])) > 0;
  return alike ? names : Names{};
}

// How the numbers lie in a dataset.
struct Arrangement {
  Names member;
  Shape space;    // The dataset's own axes.
  Shape element;  // The axes of an array type, which follow them.
  Names parts;    // Of a complex number.
  bool single = false;

  bool operator==(const Arrangement&) const = default;
};

Arrangement arrangement_of(const Object& dataset, const Names& member, const std::string& label) {
  const Lock lock;
  if (H5Iget_type(*dataset.id()) != H5I_DATASET) refuse("{} is not a dataset", label);
  const Id space(H5Dget_space(*dataset.id()));
  if (H5Sget_simple_extent_type(*space) == H5S_NULL) {
    refuse("{} holds nothing: it has a null dataspace", label);
  }
  if (!space) refuse("{} is damaged", label);
  Arrangement found{member, shape_of_space(*space), {}, {}};

  Id type = type_of(dataset, member);
  if (H5Tget_class(*type) == H5T_ARRAY) {
    Sides sides{};
    const int rank = std::max(0, H5Tget_array_dims2(*type, sides.data()));
    found.element.assign(sides.begin(), sides.begin() + rank);
    type = Id(H5Tget_super(*type));
  }
  found.parts = complex_parts(*type);
  if (!found.parts.empty()) type = member_type(*type, found.parts.front());
  const H5T_class_t kind = H5Tget_class(*type);
  if (kind == H5T_STRING) refuse("{} holds strings, where numbers belong", label);
  if (kind == H5T_COMPOUND) {
    refuse("{} holds records; add one of their members to the path: {}", label,
           listed(member_names(*type)));
  }
  if (kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM) {
    refuse("{} holds references, ragged rows or raw bytes, where numbers belong", label);
  }
  found.single = kind == H5T_FLOAT && H5Tget_size(*type) <= sizeof(float);
  return found;
}

// HDF5 matches members by name, so the names are the file's own.
Id memory_type(const Arrangement& stored, bool single) {
  Id type(H5Tcopy(single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE));
  if (!stored.parts.empty()) type = complex_type(*type, stored.parts[0], stored.parts[1]);
  if (!stored.element.empty()) {
    const std::vector<hsize_t> sides(stored.element.begin(), stored.element.end());
    type = Id(H5Tarray_create2(*type, sides.size(), sides.data()));
  }
  for (auto name = stored.member.rbegin(); name != stored.member.rend(); ++name) {
    Id record(H5Tcreate(H5T_COMPOUND, H5Tget_size(*type)));
    H5Tinsert(*record, name->c_str(), 0, *type);
    type = std::move(record);
  }
  return type;
}

// Reads the window's box, with whole elements, into contiguous memory.
void read_box(const Object& dataset, const Arrangement& stored, const Window& box, void* memory) {
  const auto rank = static_cast<int>(stored.space.size());
  Sides first{};
  Sides count{};
  for (int k = 0; k < rank; ++k) {
    first.at(k) = box.axes[k].first;
    count.at(k) = box.axes[k].count;
  }
  const Id in_file(H5Dget_space(*dataset.id()));
  const Id in_memory(H5Screate_simple(rank, count.data(), nullptr));
  const Id type = memory_type(stored, box.scalar.single);
  if ((rank > 0 && H5Sselect_hyperslab(*in_file, H5S_SELECT_SET, first.data(), nullptr,
                                       count.data(), nullptr) < 0) ||
      H5Dread(*dataset.id(), *type, *in_memory, *in_file, H5P_DEFAULT, memory) < 0) {
    refuse("{} is damaged and cannot be read ({})", dataset.label(), last_cause());
  }
}

void read_through_buffer(const Object& dataset, const Arrangement& stored, const Window& window) {
  Shape shape = window.shape();
  shape.resize(stored.space.size());
  shape.insert(shape.end(), stored.element.begin(), stored.element.end());
  const Array buffer(shape, {window.scalar.single, !stored.parts.empty()});
  read_box(dataset, stored, window, buffer.data());
  Window within = window;
  for (std::size_t k = 0; k < stored.space.size(); ++k) within.axes[k].first = 0;
  copy(within.in(buffer), window);
}

// Slabs fit the processor's cache, and end where chunks do so that none is unpacked twice.
std::int64_t slab_length(const Object& dataset, const Arrangement& stored, const Window& window,
                         std::size_t axis) {
  constexpr std::int64_t slab_values = 1 << 16;
  const Id creation(H5Dget_create_plist(*dataset.id()));
  Sides chunk{};
  const H5D_layout_t layout = H5Pget_layout(*creation);
  if (layout == H5D_CHUNKED) H5Pget_chunk(*creation, H5S_MAX_RANK, chunk.data());
  const auto unit = std::max<std::int64_t>(1, static_cast<std::int64_t>(chunk.at(axis)));
  Shape across = window.shape();
  across.resize(stored.space.size());
  across[axis] = count_of(stored.element);
  // The chunks of a virtual dataset's sources are not known, so its slabs are long.
  const std::int64_t values = layout == H5D_VIRTUAL ? 64 * slab_values : slab_values;
  return unit * std::max<std::int64_t>(1, values / count_of(across) / unit);
}

void fill(const Object& dataset, const Arrangement& stored, const Window& window) {
  const Lock lock;
  if (stored.element.empty() && window.scalar.complex != stored.parts.empty() &&
      window.is_contiguous()) {
    read_box(dataset, stored, window, window.data);
  } else if (stored.space.empty()) {
    read_through_buffer(dataset, stored, window);
  } else {
    const auto axes = std::span(window.axes).first(stored.space.size());
    const auto longest = std::ranges::max_element(axes, {}, &Window::Axis::count);
    const auto axis = static_cast<std::size_t>(longest - axes.begin());
    const std::int64_t length = slab_length(dataset, stored, window, axis);
    for (std::int64_t start = longest->first / length * length;
         start < longest->first + longest->count; start += length) {
      read_through_buffer(dataset, stored, window.part(axis, start, start + length));
    }
  }
}

}  // namespace

Names Object::members(const Names& within) const {
  const Lock lock;
  if (H5Iget_type(*id()) != H5I_DATASET) return {};
  const Id type = type_of(*this, within);
  return complex_parts(*type).empty() ? member_names(*type) : Names{};
}

Field Object::field(const Names& member) const {
  const Lock lock;
  Field field;
  field.file = file_;
  field.name = child_path(path_, joined(member, "/"));
  const Arrangement stored = arrangement_of(*this, member, field.label());
  field.shape = stored.space;
  field.shape.insert(field.shape.end(), stored.element.begin(), stored.element.end());
  field.scalar = {stored.single, !stored.parts.empty()};
  field.is_constant = field.shape.empty();
  field.origins = check_storage(*this);
  field.origins.insert(field.origins.begin(), {file_, field.name});
  // The field keeps no file open: a snapshot can have more pieces than a process has descriptors.
  field.fill = [file = file_, path = path_, stored](const Window& window) {
    const Object dataset = open(file).at(path);
    if (arrangement_of(dataset, stored.member, dataset.label()) != stored) {
      refuse("{} changed while it was being read", dataset.label());
    }
    const auto read_slowly = [&](const Window& part) { fill(dataset, stored, part); };
    if (!read_in_parallel(dataset, stored.space, window, read_slowly)) read_slowly(window);
  };
  return field;
}

}  // namespace pairmat::data::hdf5
