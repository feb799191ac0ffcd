#include "io/json.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "io/hash.hpp"

namespace wattbridge {
namespace {

using Value = nlohmann::ordered_json;

// Ordered objects find a key by scanning, so parsing time grows with the square of this.
constexpr std::size_t max_object_keys = 10'000;

// A value takes up to 100 bytes of memory, however short its text.
constexpr std::size_t max_values = 8'000'000;
constexpr std::size_t max_array_bytes = std::size_t{32} << 20U;

std::string dump(const Value& value) {
  return value.dump(-1, ' ', false, Value::error_handler_t::replace);
}

/// Replaces bad bytes when the text comes in, so that a hash covers what will be written.
std::string valid_utf8(std::string_view text) {
  const bool ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  return ascii ? std::string(text) : Value::parse(dump(Value(text))).get<std::string>();
}

double shortest_decimal(float value) {
  const std::string digits = fmt::format("{}", value);
  double decimal = value;
  std::from_chars(digits.data(), digits.data() + digits.size(), decimal);
  // Rounding twice can land on the neighbouring float.
  return static_cast<float>(decimal) == value ? decimal : value;
}

void check_size(std::string_view text, std::string_view origin) {
  const auto starts_value = [](char c) { return c == ',' || c == '[' || c == '{'; };
  if ((text.size() > max_array_bytes && trim(text).starts_with('[')) ||
      std::cmp_greater(std::ranges::count_if(text, starts_value), max_values)) {
    throw Error(fmt::format("{}: the JSON has more than {}, or is an array of more than {} MiB",
                            origin, count_of(max_values, "value"), max_array_bytes >> 20U),
                "Check that this is the file you meant");
  }
}

/// Refuses deep or wide documents before the parser allocates for them.
void check_shape(std::string_view text, std::string_view origin) {
  std::vector<std::size_t> keys_by_level;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      if (c == '\\') ++i;
      continue;
    }
    if (c == '[' || c == '{') keys_by_level.push_back(0);
    if (keys_by_level.empty()) continue;
    if (c == ':') ++keys_by_level.back();
    if (keys_by_level.size() > max_json_depth || keys_by_level.back() > max_object_keys) {
      throw Error(fmt::format("{}: the JSON is nested more than {} deep, or has an object of more "
                              "than {} keys",
                              origin, max_json_depth, max_object_keys),
                  "Check that this is the file you meant");
    }
    if (c == ']' || c == '}') keys_by_level.pop_back();
  }
}

Error syntax_error(std::string_view text, std::string_view origin, std::size_t byte) {
  if (trim(text).empty()) return Error(fmt::format("{}: the file is empty", origin));
  const auto line = 1 + std::ranges::count(text.substr(0, byte - 1), '\n');
  if (byte > text.size()) {
    return Error(fmt::format("{}:{}: the JSON ends too early", origin, line),
                 "The file may have been cut short; copy or write it again");
  }
  return Error(fmt::format("{}:{}: not valid JSON at {}", origin, line,
                           in_quotes(split(text.substr(byte - 1, 20), '\n').front())),
               "Check that this is the file you meant, and look for a stray comma or quote");
}

void write_indented(const Value& value, std::size_t indent, std::string& out) {
  const bool plain_array =
      value.is_array() && std::all_of(value.begin(), value.end(),
                                      [](const Value& item) { return item.is_primitive(); });
  if (value.is_primitive() || value.empty() || plain_array) {
    out += dump(value);
    return;
  }
  out += value.is_object() ? '{' : '[';
  for (auto item = value.begin(); item != value.end(); ++item) {
    out.append(item == value.begin() ? "\n" : ",\n").append(indent + 2, ' ');
    if (value.is_object()) out.append(dump(Value(item.key()))).append(": ");
    write_indented(*item, indent + 2, out);
  }
  out.append("\n").append(indent, ' ') += value.is_object() ? '}' : ']';
}

void append_tagged(char tag, std::uint64_t word, std::string& out) {
  out += tag;
  for (unsigned shift = 0; shift < 64; shift += 8) out += static_cast<char>(word >> shift);
}

// Stored ids rest on this encoding, which docs/reference/model-file.md specifies. It must never
// change.
void write_canonical(const Value& value, std::string& out) {
  if (value.is_number()) {
    append_tagged('d', std::bit_cast<std::uint64_t>(value.get<double>() + 0.0), out);
  } else if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    append_tagged('s', text.size(), out);
    out += text;
  } else if (value.is_array()) {
    append_tagged('a', value.size(), out);
    for (const Value& item : value) write_canonical(item, out);
  } else if (value.is_object()) {
    std::vector<std::string> keys;
    for (auto item = value.begin(); item != value.end(); ++item) keys.push_back(item.key());
    std::ranges::sort(keys);
    append_tagged('o', keys.size(), out);
    for (const std::string& key : keys) {
      write_canonical(Value(key), out);
      write_canonical(value.at(key), out);
    }
  } else {
    out += dump(value);
  }
}

}  // namespace

Json::Json(std::unique_ptr<Value> value) : value_(std::move(value)) {}
Json::Json() : value_(std::make_unique<Value>()) {}
Json::Json(bool value) : value_(std::make_unique<Value>(value)) {}
Json::Json(double value)
    : value_(std::isfinite(value) ? std::make_unique<Value>(value) : std::make_unique<Value>()) {}
Json::Json(float value) : Json(shortest_decimal(value)) {}
Json::Json(std::int64_t value) : value_(std::make_unique<Value>(value)) {}
Json::Json(std::string_view value) : value_(std::make_unique<Value>(valid_utf8(value))) {}
Json::Json(const Json& other) : value_(std::make_unique<Value>(*other.value_)) {}
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
  value_.swap(other.value_);
  return *this;
}

Json Json::object() { return Json(std::make_unique<Value>(Value::value_t::object)); }

Json Json::array() { return Json(std::make_unique<Value>(Value::value_t::array)); }

Json Json::parse(std::string_view text, std::string_view origin) {
  check_size(text, origin);
  check_shape(text, origin);
  try {
    return Json(std::make_unique<Value>(Value::parse(text)));
  } catch (const Value::parse_error& error) {
    throw syntax_error(text, origin, error.byte);
  } catch (const Value::out_of_range&) {
    throw Error(fmt::format("{}: the JSON holds a number that is too large", origin));
  }
}

Json& Json::set(std::string_view key, Json value) {
  (*value_)[valid_utf8(key)] = std::move(*value.value_);
  return *this;
}

Json& Json::erase(std::string_view key) {
  value_->erase(std::string(key));
  return *this;
}

Json& Json::append(Json value) {
  value_->push_back(std::move(*value.value_));
  return *this;
}

std::string Json::text() const {
  std::string out;
  write_indented(*value_, 0, out);
  return out + '\n';
}

std::string Json::compact_text() const { return dump(*value_); }

std::string Json::content_hash() const {
  std::string canonical;
  write_canonical(*value_, canonical);
  return sha256(canonical);
}

}  // namespace wattbridge
