#include "read/http/prometheus.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <future>
#include <utility>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/duration.hpp"
#include "core/spelling.hpp"
#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "formats/wanted_columns.hpp"
#include "read/http/neighbours.hpp"
#include "read/repeat_filter.hpp"

namespace wattbridge {
namespace {

constexpr std::int64_t first_chunk_ms = 3'601'000;  // An hour, with both its ends.

std::int64_t now_ms() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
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
  std::string pattern = known_metrics_pattern(options);
  for (const std::string& name : names) {
    if (!is_metric_name(name)) throw UsageError(in_quotes(name) + " is no name of a metric");
    (pattern += '|') += name;
  }
  return pattern;
}

std::string matchers_of(const ReadOptions& options, std::string_view match) {
  match = trim(match);
  if (match.starts_with('{') && match.ends_with('}')) match = match.substr(1, match.size() - 2);
  return fmt::format("__name__=~\"{}\"{}{}", metrics_pattern(options), match.empty() ? "" : ",",
                     match);
}

/// For a job that needs no counters, a few are enough to show a board that has nothing else.
std::string lean_matchers_of(ReadOptions options, std::string_view match) {
  if (options.needs_counters) return {};
  for (const ColumnSpec& spec : schema()) {
    const bool stays = word_index("gr_active sm_active gpu_util", spec.name).has_value();
    if (spec.role == Role::counter && !stays) options.columns.emplace(spec.name, "");
  }
  return matchers_of(options, match);
}

/// Whether some scrapes of a board have no power or energy, so that a model must stand in.
bool lacks_sensor(const std::vector<RangeSeries*>& board, const ReadOptions& options) {
  std::map<std::string_view, std::size_t> points;
  std::size_t scrapes = 0;
  std::size_t sensed = 0;
  for (const RangeSeries* series : board) {
    const std::size_t count = points[series->name] += series->points.size();
    scrapes = std::max(scrapes, count);
    const auto metric = find_metric(series->name, series->labels, options);
    const auto first = split_number(series->points.front().second, '.');
    if (!metric || !first || !(first->value() > 0) || is_sentinel(first->value())) continue;
    if (metric->field.column == column::power || metric->field.column == column::energy) {
      sensed = std::max(sensed, count);
    }
  }
  return sensed < scrapes;
}

RangePager::Plan plan_of(const ReadOptions& read, std::optional<double> step_s) {
  if (!read.since) {
    throw UsageError("a Prometheus server needs a range of time",
                     "Pass --since, such as --since 6h, and --until if it does not end now");
  }
  if (step_s && !(*step_s >= 0.001 && *step_s <= 1e9))
    throw UsageError("--step must be at least 1ms");
  const auto start_ms =
      static_cast<std::int64_t>(std::ceil(std::max(*read.since, 0.0) * 1000 - 1e-3));
  const auto end_ms = read.until ? static_cast<std::int64_t>(*read.until * 1000 + 1e-3) : now_ms();
  if (end_ms < start_ms) throw UsageError("--since is after the end of the range");
  if (!step_s) return {{start_ms - 1, end_ms}, first_chunk_ms};
  const std::int64_t step_ms = std::llround(*step_s * 1000);
  return {{start_ms - step_ms, end_ms - (end_ms - start_ms) % step_ms},
          first_chunk_ms + step_ms,
          step_ms};
}

class PrometheusSource : public RangeParser {
 public:
  PrometheusSource(const std::string& url, const PrometheusOptions& options, ReadContext& context)
      : context_(&context),
        client_(url, options),
        matchers_(matchers_of(context.options, options.match)),
        lean_matchers_(lean_matchers_of(context.options, options.match)),
        plan_(plan_of(context.options, options.step_s)),
        pager_(client_, plan_),
        first_(fetch(true)) {
    if (first_.series.empty()) {
      throw Error(
          fmt::format("{}: no GPU metric has a value from {} on, up to the end of the range",
                      client_.name(), format_timestamp(*context.options.since)),
          "Check the range and --match, and that the server scrapes a GPU exporter");
    }
    // Later chunks may hold more than the first.
    ReadContext unreported = {context.options};
    columns_ = pager_.is_done() ? rows_of(first_, unreported).column_names()
                                : series_columns(context.options);
    columns_.emplace_back(column::timestamp);
    columns_ = in_table_order(std::move(columns_));
    context.report.add_input(options.step_s
                                 ? "Prometheus, a point every " + format_duration(*options.step_s)
                                 : "Prometheus, every scrape");
  }
  ~PrometheusSource() override { client_.cancel(); }
  PrometheusSource(const PrometheusSource&) = delete;
  PrometheusSource& operator=(const PrometheusSource&) = delete;

  std::vector<std::string> columns() const override { return columns_; }
  LogTraits traits() const override { return {.steady = true, .batch_is_scrape = true}; }

  void prepare_for_energy() override {
    neighbours_.emplace(client_, matchers_, context_->options, plan_);
  }

  bool next(Samples& batch) override {
    for (batch = {}; batch.empty() && (!ready_.empty() || refill()); ready_.pop_front()) {
      batch = rows_of(std::move(ready_.front()), *context_);
      if (!neighbours_) batch = repeats_.fresh_rows(std::move(batch), context_->report);
    }
    const bool is_last = batch.empty() || (ready_.empty() && !ahead_.valid() && !neighbours_);
    wanted_.check_off(batch, is_last, client_.name());
    return !batch.empty();
  }

 private:
  RangeReply fetch(bool is_first) {
    if (!lean_matchers_.empty()) {
      const RangePager before = pager_;
      RangeReply reply = pager_.next("{" + lean_matchers_ + "}");
      const SeriesByBoard boards = series_by_board(reply, context_->options);
      const auto is_blind = [&](auto& board) {
        return lacks_sensor(board.second, context_->options);
      };
      if (boards.empty() ? !is_first : std::ranges::none_of(boards, is_blind)) return reply;
      pager_ = before;
      lean_matchers_.clear();
    }
    return pager_.next("{" + matchers_ + "}");
  }

  /// Returns whether there was more to fetch.
  bool refill() {
    RangeReply chunk = ahead_.valid() ? ahead_.get() : std::exchange(first_, {});
    if (chunk.series.empty()) {
      if (neighbours_ && context_->options.until && !std::exchange(has_ended_, true)) {
        ready_ = neighbours_->after(now_ms());
      }
      return !ready_.empty();
    }
    if (!pager_.is_done()) ahead_ = std::async(std::launch::async, [this] { return fetch(false); });
    if (neighbours_) ready_ = neighbours_->before(chunk);
    only_exported_ = only_exported_ || is_exported(chunk);
    ready_.push_back(std::move(chunk));
    return true;
  }

  static bool is_exported(const RangeReply& reply) {
    return std::ranges::any_of(reply.series, has_exported_labels, &RangeSeries::labels);
  }

  Samples rows_of(RangeReply reply, ReadContext& context) const {
    for (const std::string& warning : reply.warnings) {
      context.report.add_remark("the server warns: " + printable(warning.substr(0, 500)));
    }
    for (const auto& [key, board] : series_by_board(reply, context.options)) {
      put_on_grid(board, {plan_.span.to_ms, plan_.step_ms});
    }
    return range_reply_rows(reply, only_exported_ || is_exported(reply), client_.name(), context);
  }

  ReadContext* context_;
  WantedColumns wanted_{context_->options.columns};
  RangeClient client_;
  std::string matchers_;
  std::string lean_matchers_;  ///< Empty once counters are needed.
  RangePager::Plan plan_;
  RangePager pager_;
  RangeReply first_;
  std::vector<std::string> columns_;
  std::optional<Neighbours> neighbours_;
  std::deque<RangeReply> ready_;
  RepeatFilter repeats_;
  bool only_exported_ = false;
  bool has_ended_ = false;
  std::future<RangeReply> ahead_;  ///< Last, so that it ends before what it uses.
};

}  // namespace

InputReader::Opener prometheus_opener(PrometheusOptions options) {
  return [options = std::move(options)](const std::string& input, ReadContext& context) {
    return is_http_url(input) ? std::make_unique<PrometheusSource>(input, options, context)
                              : nullptr;
  };
}

}  // namespace wattbridge
