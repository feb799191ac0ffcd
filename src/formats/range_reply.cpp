#include "formats/range_reply.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "formats/series_table.hpp"
#include "io/json.hpp"

namespace wattbridge {
namespace {

RangeSeries read_series(const JsonField& field) {
  RangeSeries series;
  const JsonField metric = field["metric"];
  for (const std::string& key : metric.keys()) {
    (key == "__name__" ? series.name : series.labels.emplace_back(key, "").second) =
        metric[key].text();
  }
  // A native histogram has none.
  const auto values = field.find("values");
  if (!values) return series;
  for (const JsonField& point : values->items()) {
    const auto pair = point.items();
    if (pair.size() != 2) throw point.error("must be a time and a value");
    series.points.emplace_back(whole_microseconds(pair[0].number(0, 1e11)), pair[1].text());
  }
  return series;
}

}  // namespace

RangeReply parse_range_reply(std::string_view body, const std::string& origin) {
  const std::string hint = "Give the address of a Prometheus server, such as http://HOST:9090";
  if (!trim(body).starts_with('{')) {
    throw Error(fmt::format("{}: the reply is not JSON: {}", origin, in_quotes(trim(body))), hint);
  }
  const Json json = Json::parse(body, origin);
  const JsonField root(json, origin, hint);
  if (root["status"].text() != "success") {
    throw Error(fmt::format("{}: the query failed: {}", origin, range_reply_error(body)));
  }
  const JsonField type = root["data"]["resultType"];
  if (type.text() != "matrix") throw type.error("must be matrix");
  RangeReply reply;
  for (const JsonField& item : root["data"]["result"].items())
    reply.series.push_back(read_series(item));
  if (const auto warnings = root.find("warnings")) reply.warnings = warnings->texts();
  return reply;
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
