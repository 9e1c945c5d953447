// Paths that go on past a dataset, to a member of its records or a column of a data frame.
#pragma once

#include <optional>
#include <string>

#include "data/field.hpp"
#include "data/hdf5/object.hpp"
#include "data/text.hpp"

namespace pairmat::data {

Names in_any_case(const Names& names, const std::string& wanted);

// The name itself, or else the only one that differs from it in letter case alone.
std::optional<std::string> match_name(const Names& names, const std::string& wanted,
                                      const std::string& where);

// The numbers at a path below `start`, as the program that wrote them meant them.
std::optional<Field> find_field(const hdf5::Object& start, const std::string& path);

// As find_field, but nothing for what is not numbers or cannot be read.
std::optional<Field> try_field(const hdf5::Object& start, const std::string& path);

// The links, members or columns at a path.
Names names_at(const hdf5::Object& start, const std::string& path);

// Every path in the file that may hold numbers, and links that are broken.
Names all_paths(const hdf5::Object& root);

// "/points (1000, 3)" for each array of numbers in the file.
Names describe_contents(const hdf5::Object& root);

}  // namespace pairmat::data
