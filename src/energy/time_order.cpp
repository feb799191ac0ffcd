#include "energy/time_order.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "core/boards.hpp"
#include "energy/sequencer.hpp"
#include "signal/series_tracker.hpp"

namespace wattbridge::energy {
namespace {

template <class Key>
std::vector<std::size_t> order_by(const std::vector<Key>& keys) {
  std::vector<std::size_t> rows(keys.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (!std::ranges::is_sorted(keys))
    std::ranges::sort(rows, {}, [&](std::size_t row) { return std::pair(keys[row], row); });
  return rows;
}

/// Rows that are shuffled, reversed, late or repeated may be sorted. But a series that is mostly in
/// order and then goes through the same time again is two boards, or a clock that was set.
void refuse_second_pass(std::span<const double> times, bool dated) {
  std::vector<double> sorted(times.begin(), times.end());
  std::ranges::sort(sorted);
  std::size_t falls = 0;
  std::vector<double> again;
  double latest = times.front();
  double pass_start = latest;
  double covered_from = latest;
  for (std::size_t k = 1; k < times.size(); ++k) {
    if (times[k] < times[k - 1]) {
      ++falls;
      latest = times[k - 1];
      covered_from = std::exchange(pass_start, times[k]);
    }
    if (times[k] > covered_from && times[k] < latest &&
        std::ranges::equal_range(sorted, times[k]).size() == 1) {
      again.push_back(times[k]);
    }
  }
  if (4 * falls > times.size() || again.size() < 3) return;
  if (100 * again.size() < times.size() && again.size() < 30 * falls) return;
  throw Error(
      fmt::format("time runs backwards, and the rows from {} on overlap earlier ones",
                  time_text(again.front(), dated)),
      "Tell separate boards or logs apart with a host, device or run column. If they are of "
      "one board, sort the rows by time");
}

}  // namespace

std::vector<std::size_t> merged_runs(const Samples& samples) {
  const auto timestamps = samples.numbers(column::timestamp);
  const RowKeys runs(samples, std::array{column::run});
  std::vector<double> latest(runs.count);
  std::vector<double> keys(samples.size());
  for (std::size_t row = 0; row < timestamps.size(); ++row) {
    keys[row] = latest[runs.of_row[row]] = std::fmax(latest[runs.of_row[row]], timestamps[row]);
  }
  return order_by(keys);
}

std::vector<std::size_t> sorted_by_time(const Samples& samples) {
  const std::vector<std::string> names = samples.column_names();
  const RowKeys series(samples, std::vector<std::string_view>(names.begin(), names.end()));
  const RowKeys runs(samples, std::array{column::run});
  const std::vector<double> times = row_times(samples);
  const auto timestamps = samples.numbers(column::timestamp);
  std::vector<std::vector<double>> series_times(series.count);
  std::vector<std::pair<std::uint32_t, double>> keys(samples.size());
  for (std::size_t row = 0; row < samples.size(); ++row) {
    if (is_missing(times[row])) continue;
    const bool dated = !timestamps.empty() && !is_missing(timestamps[row]);
    keys[row] = {dated ? 0 : 1 + runs.of_row[row], times[row]};
    series_times[series.of_row[row]].push_back(times[row]);
  }
  for (const std::vector<double>& own : series_times) {
    if (!own.empty()) refuse_second_pass(own, !timestamps.empty());
  }
  return order_by(keys);
}

}  // namespace wattbridge::energy
