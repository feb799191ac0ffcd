#include "formats/range_reply.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "formats/series_table.hpp"
#include "io/json.hpp"

namespace wattbridge {
namespace {

using simdjson::dom::array;
using simdjson::dom::element;
using simdjson::dom::object;

constexpr double latest_time_s = 1e11;

/// Throws simdjson's error if a part is absent or of another type.
RangeSeries read_series(element field) {
  RangeSeries series;
  for (const auto [key, value] : object(field["metric"])) {
    (key == "__name__" ? series.name : series.labels.emplace_back(key, "").second) =
        std::string_view(value);
  }
  // A native histogram has none.
  if (field["values"].error() == simdjson::NO_SUCH_FIELD) return series;
  const array points = field["values"];
  series.points.reserve(points.size());
  for (const element point : points) {
    const array pair = point;
    const double time = pair.at(0);
    if (pair.size() != 2 || time < 0 || time > latest_time_s) {
      throw simdjson::simdjson_error(simdjson::NUMBER_OUT_OF_RANGE);
    }
    series.points.emplace_back(whole_microseconds(time), std::string_view(pair.at(1)));
  }
  return series;
}

std::vector<std::string> read_warnings(element root, const std::string& origin) {
  const auto partial = [&](std::string_view why) {
    return Error(fmt::format("{}: the server gave only a partial answer: {}", origin,
                             printable(why.substr(0, 500))),
                 "Ask again once all its stores can be reached");
  };
  if (bool marked = false; root["isPartial"].get(marked) == simdjson::SUCCESS && marked) {
    throw partial("it is marked isPartial");
  }
  std::vector<std::string> texts;
  array warnings;
  if (root["warnings"].get(warnings) != simdjson::SUCCESS) return texts;
  for (const std::string_view warning : warnings) {
    // Any other warning comes from a store that did not answer.
    if (!warning.starts_with("PromQL ")) throw partial(warning);
    texts.emplace_back(warning);
  }
  return texts;
}

}  // namespace

RangeReply parse_range_reply(std::string_view body, const std::string& origin) {
  const std::string hint = "Give the address of a Prometheus server, such as http://HOST:9090";
  if (!trim(body).starts_with('{')) {
    throw Error(fmt::format("{}: the reply is not JSON: {}", origin, in_quotes(trim(body))), hint);
  }
  std::string_view part = "JSON";
  try {
    simdjson::dom::parser parser;
    const element root = parser.parse(body.data(), body.size());
    part = "status";
    if (std::string_view(root["status"]) != "success") {
      throw Error(fmt::format("{}: the query failed: {}", origin, range_reply_error(body)));
    }
    part = "data.resultType";
    if (std::string_view(root["data"]["resultType"]) != "matrix") {
      throw Error(origin + ": data.resultType must be matrix", hint);
    }
    RangeReply reply;
    part = "data.result";
    for (const element item : array(root["data"]["result"])) {
      reply.series.push_back(read_series(item));
    }
    part = "warnings";
    reply.warnings = read_warnings(root, origin);
    return reply;
  } catch (const simdjson::simdjson_error& error) {
    throw Error(
        fmt::format("{}: the reply's {} is cut short or malformed: {}", origin, part, error.what()),
        "It must be the whole answer of a Prometheus server");
  }
}

std::string range_reply_error(std::string_view body) {
  try {
    const Json json = Json::parse(body, "");
    return printable(JsonField(json, "")["error"].text().substr(0, 500));
  } catch (const Error&) {
    return in_quotes(trim(body));
  }
}

Samples range_reply_rows(const RangeReply& reply, bool only_exported, const std::string& origin,
                         ReadContext& context) {
  double time = 0;
  ValueReader values(context, OnInvalid::as_missing,
                     [&] { return fmt::format("{} at {}", origin, format_timestamp(time)); });
  SeriesTable table;
  for (const RangeSeries& series : reply.series) {
    const auto metric = find_metric(series.name, series.labels, context.options);
    if (!metric) continue;
    const std::size_t identity =
        table.add_identity(identify_series(series.labels, only_exported, context.options));
    for (const auto& point : series.points) {
      time = point.first;
      table.add_point(identity, time, *metric, point.second, values);
    }
  }
  return table.take(context.report);
}

}  // namespace wattbridge
