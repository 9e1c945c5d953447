// JSON objects, for the library's descriptions and the program's reports. nlohmann-json costs
// seconds in each file that includes it, so it stays behind this class.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace pairmat::cli {

class Json {
 public:
  Json();  // An empty object.
  Json(const std::string& text);
  Json(const char* text) : Json(std::string(text)) {}
  Json(bool truth);
  Json(double number);
  Json(std::int64_t number);
  Json(int number) : Json(std::int64_t{number}) {}
  Json(const std::vector<Json>& items);
  template <class T>
  Json(const std::vector<T>& items) : Json(std::vector<Json>(items.begin(), items.end())) {}

  static Json parse(const std::string& text);

  // Copies do not see the change.
  Json& set(const std::string& key, const Json& value);
  Json& erase(const std::string& key);

  // What is absent or of another type is empty, or zero.
  bool has(const std::string& key) const;
  Json operator[](const std::string& key) const;
  std::vector<std::string> keys() const;
  std::vector<Json> items() const;
  std::string text() const;
  double number() const;
  std::int64_t integer() const;
  bool truth() const;

  // On one line. Bytes that are not UTF-8 are replaced.
  std::string dump() const;

 private:
  struct Value;
  explicit Json(Value value);

  std::shared_ptr<const Value> value_;
};

}  // namespace pairmat::cli
