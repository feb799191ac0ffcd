#include "read/log_report.hpp"

#include <fmt/core.h>

#include "core/duration.hpp"
#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "io/json.hpp"
#include "signal/sensor_window.hpp"

namespace wattbridge {
namespace {

using Table = std::vector<std::vector<std::string>>;

std::string rows_text(const LogSummary& summary) {
  std::vector<std::string> parts = {count_of(summary.rows, "row"),
                                    count_of(summary.labels, "label")};
  if (summary.slice_rows > 0) parts.push_back(count_of(summary.slice_rows, "slice row"));
  if (summary.runs > 0) parts.push_back(count_of(summary.runs, "run"));
  if (summary.workloads > 0) parts.push_back(count_of(summary.workloads, "workload"));
  return join(parts);
}

std::string overview(const LogSummary& summary) {
  std::vector<std::string> formats;
  formats.reserve(summary.report.formats().size());
  for (const auto& [format, inputs] : summary.report.formats()) {
    formats.push_back(inputs == 1 ? format
                                  : fmt::format("{} ({})", format, count_of(inputs, "input")));
  }
  std::vector<std::string> gpus;
  gpus.reserve(summary.devices.size());
  for (const auto& [part, devices] : summary.devices) {
    gpus.push_back(fmt::format("{} ({})", part.empty() ? "not named" : printable(part),
                               count_of(devices, "device")));
  }
  Table rows = {{"format", join(formats)}, {"GPUs", join(gpus)}, {"samples", rows_text(summary)}};
  if (!is_missing(summary.first_time)) {
    rows.push_back({"time", fmt::format("{} to {}", format_timestamp(summary.first_time),
                                        format_timestamp(summary.last_time))});
  }
  rows.push_back({"interval", is_missing(summary.interval_s)
                                  ? "not known"
                                  : format_duration(summary.interval_s)});
  if (summary.sensor) rows.push_back({"power sensor", describe_sensor(*summary.sensor)});
  return text_table(rows);
}

std::string column_table(const LogSummary& summary) {
  const auto number = [](double value) {
    return value >= 1e3 && value < 1e6 ? fmt::format("{:.0f}", value)
                                       : fmt::format("{:.3g}", value);
  };
  Table rows = {{"found", "in rows", "min", "mean", "max"}};
  for (const ColumnSummary& entry : summary.columns) {
    const std::size_t percent = 100 * entry.values / (summary.rows - summary.slice_rows);
    rows.push_back({entry.name, fmt::format("{}%", percent), number(entry.min), number(entry.mean),
                    number(entry.max)});
  }
  return text_table(rows, "lrrrr");
}

/// A heading, then the items in lines of a terminal's width.
std::string wrapped(std::string_view heading, std::span<const std::string> items) {
  if (items.empty()) return {};
  constexpr std::size_t width = 100;
  std::string text = fmt::format("\n{}:\n ", heading);
  std::size_t column = 1;
  for (const std::string& item : items) {
    if (column > 1 && column + item.size() + 2 > width) {
      text += "\n ";
      column = 1;
    }
    text += fmt::format(" {}{}", item, &item == &items.back() ? "\n" : ",");
    column += item.size() + 2;
  }
  return text;
}

std::string listed(std::string_view heading, std::span<const std::string> sentences) {
  return sentences.empty() ? "" : fmt::format("\n{}:\n  {}\n", heading, join(sentences, "\n  "));
}

Json time_json(double seconds) {
  return is_missing(seconds) ? Json() : Json(format_timestamp(seconds));
}

}  // namespace

std::string log_report(const LogSummary& summary) {
  if (summary.rows == 0) return overview(summary) + listed("on reading", summary.report.findings());
  return overview(summary) + '\n' + column_table(summary) +
         wrapped("missing counters", summary.missing_counters) +
         wrapped("columns taken", summary.report.renamed()) +
         wrapped("columns ignored", summary.report.ignored()) +
         listed("on reading", summary.report.findings()) +
         listed("for a better model", log_advice(summary));
}

std::string log_report_json(const LogSummary& summary) {
  Json formats = Json::array();
  for (const auto& [format, inputs] : summary.report.formats()) formats.append(format);
  Json gpus = Json::array();
  for (const auto& [part, devices] : summary.devices) {
    gpus.append(
        Json::object().set("name", part.empty() ? Json() : Json(part)).set("devices", devices));
  }
  Json found = Json::object();
  for (const ColumnSummary& entry : summary.columns) {
    found.set(entry.name, Json::object()
                              .set("values", entry.values)
                              .set("min", entry.min)
                              .set("mean", entry.mean)
                              .set("max", entry.max));
  }
  Json sensor;
  if (summary.sensor) {
    sensor = Json::object()
                 .set("window_s", summary.sensor->window_s)
                 .set("lag_s", summary.sensor->lag_s);
  }
  return Json::object()
      .set("formats", formats)
      .set("gpus", gpus)
      .set("rows", summary.rows)
      .set("slice_rows", summary.slice_rows)
      .set("labels", summary.labels)
      .set("runs", summary.runs)
      .set("workloads", summary.workloads)
      .set("first_time", time_json(summary.first_time))
      .set("last_time", time_json(summary.last_time))
      .set("interval_s", summary.interval_s)
      .set("sensor", sensor)
      .set("found", found)
      .set("missing_counters", summary.missing_counters)
      .set("ignored_columns", summary.report.ignored())
      .set("notes", summary.report.findings())
      .set("advice", log_advice(summary))
      .text();
}

}  // namespace wattbridge
