// A group or a dataset of a file that is open for reading.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/field.hpp"
#include "data/text.hpp"

namespace pairmat::data::hdf5 {

class Id;

class Object {
 public:
  // The root group. A file of another format is named as such.
  static Object open(const std::string& file);

  const std::string& file() const { return file_; }
  const std::string& path() const { return path_; }
  std::string label() const { return file_ + ": " + path_; }
  const Id& id() const { return *id_; }

  bool is_group() const;
  Names children() const;

  // The paths of all links below a group, each group once.
  Names descendants() const;

  // Whether a group has a link of this name, wherever it leads.
  bool has(const std::string& name) const;

  // Where a soft link in this group leads. Any other name stands for itself.
  std::string link_target(const std::string& name) const;

  // Nothing if there is no such link. One that leads nowhere is refused.
  std::optional<Object> find(const std::string& relative) const;
  Object at(const std::string& relative) const;

  // Attributes. An absent one, or one of another type, is empty.
  bool has_attribute(const std::string& name) const;
  std::vector<double> numbers(const std::string& name) const;
  std::optional<double> number(const std::string& name) const;
  Names texts(const std::string& name) const;
  std::string text(const std::string& name) const;

  // What a dataset of strings holds.
  Names strings() const;

  // The members of a dataset of records, or of a record inside them. Complex numbers have none.
  Names members(const Names& within = {}) const;

  // The numbers of a dataset or of a member, as stored. Anything else is refused.
  Field field(const Names& member = {}) const;

  // What a dataset was set up to hold where nothing has been written.
  std::optional<double> fill_value() const;
  int bits() const;
  bool is_bit_field() const;

 private:
  Object(Id id, std::string file, std::string path);
  std::optional<Object> child(const std::string& name) const;

  std::shared_ptr<const Id> id_;
  std::string file_;
  std::string path_;
};

bool has_hdf5_signature(const std::string& file);

}  // namespace pairmat::data::hdf5
