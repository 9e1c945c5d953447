#include "tests/data/fixture.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <random>
#include <sstream>
#include <stdexcept>

#include "data/error.hpp"
#include "data/hdf5/library.hpp"

namespace pairmat::fixtures {
namespace {

namespace fs = std::filesystem;
using data::hdf5::Id;

hid_t checked(hid_t status) {
  if (status < 0) throw std::logic_error("the fixture failed: " + data::hdf5::last_cause());
  return status;
}

Id space_of(const Shape& shape) {
  const std::vector<hsize_t> sides(shape.begin(), shape.end());
  return Id(H5Screate_simple(static_cast<int>(sides.size()), sides.data(), nullptr));
}

Id string_type(std::size_t size) {
  Id type(H5Tcopy(H5T_C_S1));
  H5Tset_size(*type, size);
  return type;
}

Id create(hid_t file, hid_t links, const std::string& path, hid_t type, const Id& space,
          hid_t creation = H5P_DEFAULT) {
  return Id(checked(H5Dcreate2(file, path.c_str(), type, *space, links, creation, H5P_DEFAULT)));
}

void store(const Id& dataset, hid_t type, const void* values) {
  checked(H5Dwrite(*dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

void attach(hid_t file, const std::string& path, const std::string& name, hid_t type,
            const Shape& shape, const void* values) {
  const Id attribute(
      checked(H5Acreate_by_name(file, path.c_str(), name.c_str(), type, *space_of(shape),
                                H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
  checked(H5Awrite(*attribute, type, values));
}

}  // namespace

Writer::Writer(const std::string& file) {
  const data::hdf5::Lock quiet;
  fs::create_directories(fs::absolute(file).parent_path());
  file_ = checked(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
  links_ = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_create_intermediate_group(links_, 1);
}

Writer::~Writer() {
  H5Pclose(links_);
  H5Fclose(file_);
}

Writer& Writer::data(const std::string& path, const Shape& shape, const Values& values,
                     const Storage& storage) {
  const std::map<std::string, hid_t> types{{"f8", H5T_IEEE_F64LE},  {"f4", H5T_IEEE_F32LE},
                                           {">f8", H5T_IEEE_F64BE}, {"i2", H5T_STD_I16LE},
                                           {"i4", H5T_STD_I32LE},   {">i8", H5T_STD_I64BE},
                                           {"u1", H5T_STD_U8LE}};
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  const std::vector<hsize_t> chunk(storage.chunk.begin(), storage.chunk.end());
  if (!chunk.empty()) H5Pset_chunk(*creation, static_cast<int>(chunk.size()), chunk.data());
  if (storage.shuffle) H5Pset_shuffle(*creation);
  const unsigned level = 1;
  if (storage.filter != 0) H5Pset_filter(*creation, storage.filter, H5Z_FLAG_OPTIONAL, 1, &level);
  if (storage.fill) H5Pset_fill_value(*creation, H5T_NATIVE_DOUBLE, &*storage.fill);
  const Id dataset =
      create(file_, links_, path, types.at(storage.type), space_of(shape), *creation);
  if (values.empty()) return *this;
  if (std::ssize(values) != data::count_of(shape)) {
    throw std::logic_error(path + " has another size");
  }
  store(dataset, H5T_NATIVE_DOUBLE, values.data());
  return *this;
}

Writer& Writer::column(const std::string& path, const Values& values) {
  return data(path, {std::ssize(values)}, values);
}

Writer& Writer::null(const std::string& path) {
  create(file_, links_, path, H5T_IEEE_F32LE, Id(H5Screate(H5S_NULL)));
  return *this;
}

Writer& Writer::strings(const std::string& path, const Names& values) {
  constexpr std::size_t size = 16;
  std::string characters;
  for (const std::string& value : values) {
    characters += value + std::string(size - value.size(), '\0');
  }
  const Id type = string_type(size);
  store(create(file_, links_, path, *type, space_of({std::ssize(values)})), *type,
        characters.data());
  return *this;
}

Writer& Writer::records(const std::string& path, const Shape& shape, const Members& members,
                        const Values& values) {
  const Id type(H5Tcreate(H5T_COMPOUND, sizeof(double) * values.size() / data::count_of(shape)));
  std::size_t offset = 0;
  for (const auto& [name, width] : members) {
    const auto side = static_cast<hsize_t>(width);
    const Id member(width > 0 ? H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, &side)
                              : H5Tcopy(H5T_NATIVE_DOUBLE));
    checked(H5Tinsert(*type, name.c_str(), offset, *member));
    offset += H5Tget_size(*member);
  }
  store(create(file_, links_, path, *type, space_of(shape)), *type, values.data());
  return *this;
}

void Writer::make_group(const std::string& path) const {
  if (Id(H5Oopen(file_, path.c_str(), H5P_DEFAULT))) return;
  const Id group(checked(H5Gcreate2(file_, path.c_str(), links_, H5P_DEFAULT, H5P_DEFAULT)));
}

Writer& Writer::numbers(const std::string& path, const std::string& attribute,
                        const Values& values) {
  make_group(path);
  attach(file_, path, attribute, H5T_NATIVE_DOUBLE, {std::ssize(values)}, values.data());
  return *this;
}

Writer& Writer::text(const std::string& path, const std::string& attribute,
                     const std::string& value) {
  make_group(path);
  attach(file_, path, attribute, *string_type(value.size() + 1), {}, value.c_str());
  return *this;
}

Writer& Writer::soft_link(const std::string& path, const std::string& target) {
  checked(H5Lcreate_soft(target.c_str(), file_, path.c_str(), links_, H5P_DEFAULT));
  return *this;
}

Writer& Writer::hard_link(const std::string& path, const std::string& target) {
  checked(H5Lcreate_hard(file_, target.c_str(), file_, path.c_str(), links_, H5P_DEFAULT));
  return *this;
}

Writer& Writer::external_link(const std::string& path, const std::string& file,
                              const std::string& target) {
  checked(
      H5Lcreate_external(file.c_str(), target.c_str(), file_, path.c_str(), links_, H5P_DEFAULT));
  return *this;
}

Writer& Writer::virtual_copy(const std::string& path, const Shape& shape, const std::string& file,
                             const std::string& target) {
  const Id space = space_of(shape);
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_virtual(*creation, *space, file.c_str(), target.c_str(), *space));
  create(file_, links_, path, H5T_IEEE_F64LE, space, *creation);
  return *this;
}

void InFolder::SetUp() {
  std::string name = fs::temp_directory_path() / "pairmat-test-XXXXXX";
  ASSERT_NE(mkdtemp(name.data()), nullptr);
  before_ = fs::current_path();
  folder_ = name;
  fs::current_path(folder_);
}

void InFolder::TearDown() {
  fs::current_path(before_);
  fs::remove_all(folder_);
}

Values values_of(const data::Field& field) {
  const data::Array array = data::read(field);
  Values values(array.size() * array.scalar().reals());
  for (std::int64_t k = 0; k < std::ssize(values); ++k) values[k] = array[k];
  return values;
}

Values values_of(const std::optional<data::Field>& field) { return values_of(field.value()); }

Values random_values(std::size_t count, unsigned seed) {
  std::mt19937 engine(seed);
  Values values(count);
  for (double& value : values)
    value = static_cast<double>(engine() % 30000);  // Exact in every type.
  return values;
}

std::string refusal(const std::function<void()>& attempt) {
  try {
    attempt();
  } catch (const data::InputError& error) {
    return error.what();
  }
  return "it was not refused";
}

std::string file_bytes(const fs::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return bytes.str();
}

void write_bytes(const fs::path& file, const std::string& bytes) {
  std::ofstream(file, std::ios::binary) << bytes;
}

Names files_in(const fs::path& folder) {
  Names names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(folder));
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace pairmat::fixtures
