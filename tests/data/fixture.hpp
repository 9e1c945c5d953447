// Small HDF5 files, written with the C library alone.
#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "data/input.hpp"

namespace pairmat::fixtures {

using data::Names;
using data::Shape;
using Values = std::vector<double>;

struct Storage {
  std::string type = "f8";  // f8, f4, >f8, i2, i4, >i8 or u1.
  Shape chunk = {};
  int filter = 0;  // 1 is gzip.
  std::optional<double> fill = {};
  bool shuffle = false;
};

// Groups are made on the way. The file is closed with the writer.
class Writer {
 public:
  explicit Writer(const std::string& file);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  // With no values, nothing is written.
  Writer& data(const std::string& path, const Shape& shape, const Values& values,
               const Storage& storage = {});
  Writer& column(const std::string& path, const Values& values);
  Writer& null(const std::string& path);
  Writer& strings(const std::string& path, const Names& values);

  // Members have a name and a width, which is 0 for a plain number.
  using Members = std::vector<std::pair<std::string, int>>;
  Writer& records(const std::string& path, const Shape& shape, const Members& members,
                  const Values& values);

  Writer& numbers(const std::string& path, const std::string& attribute, const Values& values);
  Writer& text(const std::string& path, const std::string& attribute, const std::string& value);

  Writer& soft_link(const std::string& path, const std::string& target);
  Writer& hard_link(const std::string& path, const std::string& target);
  Writer& external_link(const std::string& path, const std::string& file,
                        const std::string& target);
  Writer& virtual_copy(const std::string& path, const Shape& shape, const std::string& file,
                       const std::string& target);

 private:
  void make_group(const std::string& path) const;

  std::int64_t file_;
  std::int64_t links_;
};

// Runs each test in an empty folder.
class InFolder : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

 private:
  std::filesystem::path before_;
  std::filesystem::path folder_;
};

Values values_of(const data::Field& field);
Values values_of(const std::optional<data::Field>& field);
Values random_values(std::size_t count, unsigned seed);

// The message with which it is refused.
std::string refusal(const std::function<void()>& attempt);

std::string file_bytes(const std::filesystem::path& file);
void write_bytes(const std::filesystem::path& file, const std::string& bytes);

// Hidden ones too, in order.
Names files_in(const std::filesystem::path& folder);

}  // namespace pairmat::fixtures
