#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "io/json.hpp"

namespace wattbridge {
namespace {

using Value = nlohmann::ordered_json;

std::string_view kind_of(const Value& value) {
  if (value.is_object()) return "an object";
  if (value.is_array()) return "an array";
  if (value.is_string()) return "text";
  if (value.is_number()) return "a number";
  return value.is_boolean() ? "true or false" : "null";
}

std::string member_path(std::string_view parent, std::string_view key) {
  return fmt::format("{}{}{}", parent, parent.empty() ? "" : ".", printable(key));
}

}  // namespace

JsonField::JsonField(const Json& root, std::string origin, std::string hint)
    : value_(root.value_.get()),
      context_(std::make_shared<Context>(Context{std::move(origin), std::move(hint)})) {}

JsonField JsonField::child(const Value& value, std::string path) const {
  JsonField field = *this;
  field.value_ = &value;
  field.path_ = std::move(path);
  return field;
}

Error JsonField::error(std::string_view problem) const {
  return Error(
      fmt::format("{}: {} {}", context_->origin, path_.empty() ? "the document" : path_, problem),
      context_->hint);
}

void JsonField::require(bool satisfied, std::string_view kind) const {
  if (!satisfied) throw error(fmt::format("is {}, but it must be {}", kind_of(*value_), kind));
}

JsonField JsonField::operator[](std::string_view key) const {
  if (auto member = find(key)) return *std::move(member);
  throw child(*value_, member_path(path_, key)).error("is missing");
}

std::optional<JsonField> JsonField::find(std::string_view key) const {
  require(is_object(), "an object");
  const auto found = value_->find(std::string(key));
  if (found == value_->end() || found->is_null()) return std::nullopt;
  return child(*found, member_path(path_, key));
}

std::vector<std::string> JsonField::keys() const {
  require(is_object(), "an object");
  std::vector<std::string> names;
  for (auto item = value_->begin(); item != value_->end(); ++item) names.push_back(item.key());
  return names;
}

std::vector<JsonField> JsonField::items() const {
  require(is_array(), "an array");
  std::vector<JsonField> fields;
  fields.reserve(value_->size());
  for (const Value& item : *value_) {
    fields.push_back(child(item, fmt::format("{}[{}]", path_, fields.size())));
  }
  return fields;
}

bool JsonField::is_null() const { return value_->is_null(); }
bool JsonField::is_object() const { return value_->is_object(); }
bool JsonField::is_array() const { return value_->is_array(); }
bool JsonField::is_text() const { return value_->is_string(); }

bool JsonField::boolean() const {
  require(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

double JsonField::number() const {
  require(value_->is_number(), "a number");
  return value_->get<double>();
}

double JsonField::number(double min, double max) const {
  const double value = number();
  if (value < min || value > max) {
    throw error(fmt::format("is {}, but it must be from {} to {}", value, min, max));
  }
  return value;
}

std::int64_t JsonField::integer(std::int64_t min, std::int64_t max) const {
  const double value = number(static_cast<double>(min), static_cast<double>(max));
  if (value_->is_number_integer()) return value_->get<std::int64_t>();
  if (value != std::floor(value) || std::abs(value) > 0x1p53) {
    throw error(fmt::format("is {}, but it must be a whole number", value));
  }
  return static_cast<std::int64_t>(value);
}

std::size_t JsonField::count() const {
  return static_cast<std::size_t>(integer(0, std::int64_t{1} << 53U));
}

const std::string& JsonField::text() const {
  require(is_text(), "text");
  return value_->get_ref<const std::string&>();
}

std::vector<double> JsonField::numbers(std::optional<std::size_t> size) const {
  require(is_array(), "an array");
  if (size && value_->size() != *size) {
    throw error(
        fmt::format("has {}, but it must have {}", count_of(value_->size(), "value"), *size));
  }
  std::vector<double> values;
  values.reserve(value_->size());
  for (const Value& item : *value_) {
    if (!item.is_number()) throw error(fmt::format("holds {} among its numbers", kind_of(item)));
    values.push_back(item.get<double>());
  }
  return values;
}

std::vector<std::string> JsonField::texts() const {
  std::vector<std::string> values;
  for (const JsonField& item : items()) values.push_back(item.text());
  return values;
}

Json JsonField::copy() const { return Json(std::make_unique<Value>(*value_)); }

}  // namespace wattbridge
