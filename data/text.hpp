// Names, paths and lists in messages.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pairmat::data {

using Names = std::vector<std::string>;

std::string lower_case(std::string text);
bool contains(const Names& names, std::string_view name);

// Empty pieces are dropped.
Names split(std::string_view text, char separator);
std::string joined(const Names& names, std::string_view separator);

// "a, b, c", cut short if it is long.
std::string listed(const Names& names);
std::string listed(const std::vector<std::int64_t>& numbers);

// The whole text as a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);

// The number in a name such as "Step#10".
std::optional<std::int64_t> number_after(std::string_view prefix, std::string_view name);

// Paths inside a file. The results are absolute.
std::string child_path(std::string_view parent, std::string_view relative);
std::string parent_path(const std::string& path);
std::string last_name(const std::string& path);

// The text as one word of a shell command.
std::string shell_word(std::string_view text);

}  // namespace pairmat::data
