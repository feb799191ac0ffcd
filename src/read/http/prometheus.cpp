#include "read/http/prometheus.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/duration.hpp"
#include "core/spelling.hpp"
#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "formats/wanted_columns.hpp"
#include "read/http/range_client.hpp"
#include "read/repeat_filter.hpp"

namespace wattbridge {
namespace {

/// Prometheus refuses more than 11,000 steps.
constexpr std::int64_t max_chunk_points = 10'000;
constexpr std::int64_t first_chunk_points = 120;
/// Chunks grow or shrink towards replies of this size, which bounds the memory.
constexpr std::size_t target_reply_bytes = std::size_t{2} << 20U;

std::string selector(std::string_view name_matcher, std::string_view match) {
  match = trim(match);
  if (match.starts_with('{') && match.ends_with('}')) match = match.substr(1, match.size() - 2);
  return fmt::format("{{__name__{}{}{}}}", name_matcher, match.empty() ? "" : ",", match);
}

bool is_metric_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == ':';
  });
}

std::string metrics_pattern(const ReadOptions& options) {
  std::vector<std::string> names = options.extra_columns;
  for (const auto& [target, metric] : options.columns) {
    if (!metric.empty() && !Field(target, metric).is_text()) names.push_back(metric);
  }
  std::string pattern = known_metrics_pattern();
  for (const std::string& name : names) {
    if (!is_metric_name(name)) throw UsageError(in_quotes(name) + " is no name of a metric");
    (pattern += '|') += name;
  }
  return pattern;
}

QueryRange whole_range(const ReadOptions& read, double step_s) {
  if (!read.since) {
    throw UsageError("a Prometheus server needs a range of time",
                     "Pass --since, such as --since 6h, and --until if it does not end now");
  }
  if (!(step_s >= 0.001 && step_s <= 1e9)) throw UsageError("--step must be at least 1ms");
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  const auto start_ms =
      static_cast<std::int64_t>(std::ceil(std::max(*read.since, 0.0) * 1000 - 1e-3));
  const auto end_ms = static_cast<std::int64_t>(read.until.value_or(now.count()) * 1000 + 1e-3);
  if (end_ms < start_ms) throw UsageError("--since is after the end of the range");
  const std::int64_t step_ms = std::llround(step_s * 1000);
  return {start_ms, step_ms, (end_ms - start_ms) / step_ms + 1};
}

class PrometheusSource : public LogParser {
 public:
  PrometheusSource(const std::string& url, const PrometheusOptions& options, ReadContext& context)
      : context_(&context),
        client_(url, options),
        match_(options.match),
        expression_(selector(fmt::format("=~\"{}\"", metrics_pattern(context.options)), match_)),
        left_(whole_range(context.options, options.step_s)) {
    const double start = static_cast<double>(left_.start_ms) / 1000;
    first_ = fetch_rows();
    if (first_.empty()) {
      throw Error(
          fmt::format("{}: no GPU metric has a value from {} on, up to the end of the range",
                      client_.name(), format_timestamp(start)),
          "Check the range and --match, and that the server scrapes a GPU exporter");
    }
    // Later chunks may hold more than the first.
    columns_ = left_.points == 0 ? first_.column_names() : series_columns(context.options);
    columns_.emplace_back(column::timestamp);
    columns_ = in_table_order(std::move(columns_));
    context.report.add_input("Prometheus range queries, a point every " +
                             format_duration(options.step_s));
  }

  std::vector<std::string> columns() const override { return columns_; }
  LogTraits traits() const override { return {.steady = true, .batch_is_scrape = true}; }

  bool next(Samples& batch) override {
    batch = first_.empty() ? fetch_rows() : std::exchange(first_, {});
    wanted_.check_off(batch, left_.points == 0, client_.name());
    return !batch.empty();
  }

 private:
  /// Empty only at the end of the range.
  Samples fetch_rows() {
    while (left_.points > 0) {
      const QueryRange chunk = {left_.start_ms, left_.step_ms,
                                std::min(left_.points, chunk_points_)};
      const auto reply = client_.query(expression_, chunk);
      if (!reply) {
        chunk_points_ = most_points_ = std::max<std::int64_t>(chunk.points / 4, 1);
        continue;
      }
      const auto fitting =
          static_cast<std::int64_t>(chunk.points * target_reply_bytes / (client_.bytes() + 1));
      // The labels of a large fleet alone pass the target, so fewer points would not help.
      chunk_points_ = std::min(std::max<std::int64_t>(fitting, 4), most_points_);
      left_.start_ms += chunk.points * chunk.step_ms;
      left_.points -= chunk.points;
      if (Samples rows = rows_of(*reply, chunk); !rows.empty()) return rows;
    }
    return {};
  }

  Samples rows_of(const RangeReply& reply, QueryRange chunk) {
    for (const std::string& warning : reply.warnings) {
      context_->report.add_remark("the server warns: " + printable(warning.substr(0, 500)));
    }
    only_exported_ = only_exported_ ||
                     std::ranges::any_of(reply.series, has_exported_labels, &RangeSeries::labels);
    const Samples rows = range_reply_rows(reply, only_exported_, client_.name(), *context_);
    if (rows.empty()) return {};
    return repeats_.fresh_rows(rows, scrape_times(reply, chunk), context_->report);
  }

  /// When each point was scraped, asked of the metric that has the most points.
  ScrapeTimes scrape_times(const RangeReply& reply, QueryRange chunk) {
    std::map<std::string_view, std::size_t> points;
    for (const RangeSeries& series : reply.series) {
      if (is_metric_name(series.name) && !needs_labels(series.name)) {
        points[series.name] += series.points.size();
      }
    }
    if (points.empty() || !knows_timestamp_) return {};
    const auto name =
        std::ranges::max_element(points, {}, [](auto& entry) { return entry.second; });
    try {
      const std::string metric = selector(fmt::format("=\"{}\"", name->first), match_);
      const auto stamps = client_.query(fmt::format("timestamp({})", metric), chunk);
      return stamps ? read_scrape_times(*stamps, context_->options) : ScrapeTimes();
    } catch (const Error&) {
      knows_timestamp_ = false;  // Not every server that speaks this API has the function.
      return {};
    }
  }

  ReadContext* context_;
  WantedColumns wanted_{context_->options.columns};
  RangeClient client_;
  std::string match_;
  std::string expression_;
  QueryRange left_;
  std::int64_t chunk_points_ = first_chunk_points;
  std::int64_t most_points_ = max_chunk_points;
  bool only_exported_ = false;
  bool knows_timestamp_ = true;
  RepeatFilter repeats_;
  Samples first_;
  std::vector<std::string> columns_;
};

}  // namespace

InputReader::Opener prometheus_opener(PrometheusOptions options) {
  return [options = std::move(options)](const std::string& input, ReadContext& context) {
    return is_http_url(input) ? std::make_unique<PrometheusSource>(input, options, context)
                              : nullptr;
  };
}

}  // namespace wattbridge
