#pragma once

// JSON with errors that say where. Only json.cpp and json_field.cpp compile the JSON library.

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "wattbridge/error.hpp"

namespace wattbridge {

inline constexpr int max_json_depth = 64;

/// A JSON value to build and write. Objects keep the order of their keys.
///
///     Json::object().set("rows", 3).set("watts", std::vector{1.5, 2.0}).text()
class Json {
 public:
  Json();  ///< null
  Json(bool value);
  Json(double value);  ///< NaN and infinities become null.
  Json(float value);   ///< In the fewest digits that read back as the same float.
  Json(std::int64_t value);
  Json(std::string_view value);  ///< Bytes that are not UTF-8 become U+FFFD.
  Json(const std::string& value) : Json(std::string_view(value)) {}
  Json(const char* value) : Json(std::string_view(value)) {}
  template <std::integral T>
  Json(T value) : Json(static_cast<std::int64_t>(value)) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  template <class T>
  Json(const std::vector<T>& values) : Json(array()) {
    for (const T& value : values) append(value);
  }

  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  static Json object();
  static Json array();
  /// `origin` names the text in errors, usually by its path.
  static Json parse(std::string_view text, std::string_view origin);

  Json& set(std::string_view key, Json value);
  Json& erase(std::string_view key);
  Json& append(Json value);

  /// Indented, with arrays of plain values on one line, and a final newline.
  std::string text() const;
  /// On one line.
  std::string compact_text() const;
  /// SHA-256 of the content, unchanged by layout, key order or how numbers are spelled.
  std::string content_hash() const;

 private:
  friend class JsonField;
  explicit Json(std::unique_ptr<nlohmann::ordered_json> value);

  std::unique_ptr<nlohmann::ordered_json> value_;
};

/// A checked view into a `Json`, which must outlive it. Reading the wrong type throws an error like
/// "m.json: inputs[2].peak is text, but it must be a number".
class JsonField {
 public:
  /// `origin` starts every error, and `hint` ends it.
  JsonField(const Json& root, std::string origin, std::string hint = {});
  JsonField(Json&&, std::string, std::string = {}) = delete;

  /// A member that must be there.
  JsonField operator[](std::string_view key) const;
  /// A member that may be absent or null.
  std::optional<JsonField> find(std::string_view key) const;
  std::vector<std::string> keys() const;
  std::vector<JsonField> items() const;

  bool is_null() const;
  bool is_object() const;
  bool is_array() const;
  bool is_text() const;

  bool boolean() const;
  double number() const;
  double number(double min, double max) const;
  std::int64_t integer(std::int64_t min, std::int64_t max) const;
  std::size_t count() const;  ///< A whole number from 0 up.
  const std::string& text() const;
  /// An array of numbers, of exactly `size` if given.
  std::vector<double> numbers(std::optional<std::size_t> size = {}) const;
  std::vector<std::string> texts() const;
  Json copy() const;

  /// The error "ORIGIN: PATH PROBLEM", for rules that the caller checks.
  Error error(std::string_view problem) const;

 private:
  struct Context {
    std::string origin;
    std::string hint;
  };

  JsonField child(const nlohmann::ordered_json& value, std::string path) const;
  void require(bool satisfied, std::string_view kind) const;

  const nlohmann::ordered_json* value_;
  std::shared_ptr<const Context> context_;
  std::string path_;
};

}  // namespace wattbridge
