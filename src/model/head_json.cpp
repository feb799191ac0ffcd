#include "model/head_json.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "model/model_json.hpp"

namespace wattbridge {
namespace {

/// No sum of a head's numbers can overflow exp() within this.
constexpr double largest_total = 100;

std::vector<double> as_vector(const Head::ByLevel& values) {
  return {values.begin(), values.end()};
}

std::vector<double> small_numbers(const JsonField& field, std::optional<std::size_t> size = {}) {
  std::vector<double> values = field.numbers(size);
  double total = 0;
  for (const double value : values) total += std::abs(value);
  if (total > largest_total) throw field.error("holds numbers that are too large");
  return values;
}

Head::ByLevel by_level(const JsonField& field) {
  Head::ByLevel values{};
  std::ranges::copy(small_numbers(field, values.size()), values.begin());
  return values;
}

Json content_of(const Head& head, std::string_view model_id, std::string_view id = {}) {
  Json json = Json::object();
  json.set("format", head_format_name).set("format_version", head_format_version);
  if (!id.empty()) json.set("id", id);
  json.set("model_id", model_id)
      .set("host", head.board.host)
      .set("device", head.board.device)
      .set("device_uuid", head.board.uuid)
      .set("labels", head.labels)
      .set("excess", head.excess)
      .set("log_gains", as_vector(head.log_gains))
      .set("sds", as_vector(head.sds))
      .set("slopes", head.slopes)
      .set("ceiling_w", head.ceiling_w)
      .set("spread", head.spread);
  return json;
}

}  // namespace

std::string head_id(const Head& head, std::string_view model_id) {
  return content_of(head, model_id).content_hash();
}

Json head_to_json(const Head& head, std::string_view model_id) {
  return content_of(head, model_id, head_id(head, model_id));
}

StoredHead head_from_json(const JsonField& field, std::string origin) {
  if (const auto version = field["format_version"].integer(1, 1'000'000);
      version > head_format_version) {
    throw Error(fmt::format("{}: the head has format version {}, and this release reads up to {}",
                            origin, version, head_format_version),
                "Upgrade wattbridge");
  }
  StoredHead stored{
      .head = {.board = {field["host"].text(), field["device"].text(), field["device_uuid"].text()},
               .labels = field["labels"].count(),
               .excess = field["excess"].number(-1, largest_stored_number),
               .log_gains = by_level(field["log_gains"]),
               .sds = by_level(field["sds"]),
               .slopes = small_numbers(field["slopes"]),
               .ceiling_w = field["ceiling_w"].number(0, largest_stored_number),
               .spread = field["spread"].number(0, largest_total / Head::levels.size())},
      .id = field["id"].text(),
      .model_id = field["model_id"].text(),
      .origin = std::move(origin)};
  if (field.copy().erase("id").content_hash() != stored.id) {
    throw field["id"].error("does not match the head's content");
  }
  return stored;
}

}  // namespace wattbridge
