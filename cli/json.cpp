#include "cli/json.hpp"

#include <nlohmann/json.hpp>
#include <utility>

namespace pairmat::cli {

using Tree = nlohmann::ordered_json;

struct Json::Value {
  Tree tree;
};

Json::Json(Value value) : value_(std::make_shared<const Value>(std::move(value))) {}
Json::Json() : Json(Value{Tree::object()}) {}
Json::Json(const std::string& text) : Json(Value{text}) {}
Json::Json(bool truth) : Json(Value{truth}) {}
Json::Json(double number) : Json(Value{number}) {}
Json::Json(std::int64_t number) : Json(Value{number}) {}

Json::Json(const std::vector<Json>& items) {
  Tree list = Tree::array();
  for (const Json& item : items) list.push_back(item.value_->tree);
  *this = Json(Value{std::move(list)});
}

Json Json::parse(const std::string& text) { return Json(Value{Tree::parse(text)}); }

Json& Json::set(const std::string& key, const Json& value) {
  Value changed = *value_;
  changed.tree[key] = value.value_->tree;
  return *this = Json(std::move(changed));
}

Json& Json::erase(const std::string& key) {
  Value changed = *value_;
  changed.tree.erase(key);
  return *this = Json(std::move(changed));
}

bool Json::has(const std::string& key) const { return value_->tree.contains(key); }

Json Json::operator[](const std::string& key) const {
  return has(key) ? Json(Value{value_->tree[key]}) : Json();
}

std::vector<std::string> Json::keys() const {
  std::vector<std::string> keys;
  if (!value_->tree.is_object()) return keys;
  for (const auto& item : value_->tree.items()) keys.push_back(item.key());
  return keys;
}

std::vector<Json> Json::items() const {
  std::vector<Json> items;
  if (!value_->tree.is_array()) return items;
  for (const Tree& item : value_->tree) items.push_back(Json(Value{item}));
  return items;
}

std::string Json::text() const {
  return value_->tree.is_string() ? value_->tree.get<std::string>() : "";
}

double Json::number() const { return value_->tree.is_number() ? value_->tree.get<double>() : 0; }

std::int64_t Json::integer() const {
  return value_->tree.is_number() ? value_->tree.get<std::int64_t>() : 0;
}

bool Json::truth() const {
  return value_->tree.is_boolean() ? value_->tree.get<bool>() : number() != 0;
}

std::string Json::dump() const {
  return value_->tree.dump(-1, ' ', false, Tree::error_handler_t::replace);
}

}  // namespace pairmat::cli
