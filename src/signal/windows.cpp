#include "signal/windows.hpp"

#include <algorithm>
#include <cmath>

#include "core/columns.hpp"
#include "signal/series_tracker.hpp"

namespace wattbridge {
namespace {

using Rows = std::span<const std::size_t>;

/// How far a counter may move within a stable window, as a share of its full scale.
constexpr double counter_tolerance = 0.1;

class WindowCutter {
 public:
  WindowCutter(const Samples& samples, const WindowOptions& options)
      : options_(options),
        times_(row_times(samples)),
        watts_(samples.numbers(column::power)),
        workloads_(samples.text(column::workload)) {
    for (const ColumnSpec& spec : schema()) {
      const bool is_clock = spec.unit == Unit::megahertz;
      if (!samples.has(spec.name) || !(spec.is_activity() || is_clock)) continue;
      signals_.push_back({samples.numbers(spec.name), counter_tolerance * spec.full_scale,
                          is_clock ? options.tolerance : 0});
    }
    if (!watts_.empty()) signals_.push_back({watts_, 0, options.tolerance});
  }

  void cut(Rows series, std::vector<RowWindow>& windows) const {
    const double step = median_step(times_, series);
    bool may_grow = false;
    while (!series.empty()) {
      const Rows block = first_block(series, step);
      series = series.subspan(block.size());
      const bool stable = is_stable(block, step);
      if (stable && may_grow && continues(windows.back().rows, block, step)) {
        windows.back().rows.insert(windows.back().rows.end(), block.begin(), block.end());
      } else {
        windows.push_back({{block.begin(), block.end()}, stable});
      }
      may_grow = stable;
    }
  }

 private:
  struct Signal {
    std::span<const double> values;
    double absolute;
    double relative;
  };

  /// Each row stands for one step. A lone row has no length, which nothing is less or more than.
  double length(std::size_t first, std::size_t last, double step) const {
    return times_[last] - times_[first] + step;
  }

  bool is_too_short(std::size_t first, std::size_t last, double step) const {
    return length(first, last, step) < options_.min_s - step / 100;
  }

  bool same_workload(std::size_t a, std::size_t b) const {
    return workloads_ == nullptr || workloads_->codes()[a] == workloads_->codes()[b];
  }

  Rows first_block(Rows series, double step) const {
    std::size_t size = 1;
    while (size < series.size() && is_too_short(series[0], series[size - 1], step) &&
           same_workload(series[0], series[size])) {
      ++size;
    }
    return series.first(size);
  }

  bool agree(Rows a, Rows b) const {
    return std::ranges::none_of(signals_, [&](const Signal& signal) {
      const double first = mean_of(signal.values, a);
      return std::abs(mean_of(signal.values, b) - first) >
             signal.absolute + signal.relative * first;
    });
  }

  bool is_stable(Rows block, double step) const {
    if (is_too_short(block.front(), block.back(), step)) return false;
    if (!agree(block.first(block.size() / 2), block.subspan(block.size() / 2))) return false;
    if (watts_.empty()) return true;
    const double mean = mean_of(watts_, block);
    double squares = 0;
    double count = 0;
    for (const std::size_t row : block) {
      if (is_missing(watts_[row])) continue;
      squares += std::pow(watts_[row] - mean, 2);
      ++count;
    }
    return count == 0 || std::sqrt(squares / count) <= options_.tolerance * mean;
  }

  bool continues(Rows window, Rows block, double step) const {
    // The first blocks stand for the window, which keeps a slow drift from passing as stable.
    const Rows start = window.first(std::min(window.size(), 4 * block.size()));
    return length(window.front(), block.back(), step) <= options_.max_s + step / 100 &&
           same_workload(window.front(), block.front()) && agree(start, block);
  }

  WindowOptions options_;
  std::vector<double> times_;
  std::span<const double> watts_;
  const TextColumn* workloads_;
  std::vector<Signal> signals_;
};

}  // namespace

std::vector<RowWindow> cut_windows(const Samples& samples, const WindowOptions& options) {
  const WindowCutter cutter(samples, options);
  std::vector<RowWindow> windows;
  for (const auto& series : board_series(samples)) cutter.cut(series, windows);
  return windows;
}

Samples window_means(const Samples& samples, std::span<const RowWindow> windows) {
  const auto watts = samples.numbers(column::power);
  std::vector<std::vector<std::size_t>> counted;
  std::vector<std::size_t> last_rows;
  for (const RowWindow& window : windows) {
    auto& rows = counted.emplace_back(window.rows);
    const auto is_unlabelled = [&](std::size_t row) {
      return watts.empty() || is_missing(watts[row]);
    };
    if (!std::ranges::all_of(rows, is_unlabelled)) std::erase_if(rows, is_unlabelled);
    last_rows.push_back(rows.back());
  }
  Samples means = samples.select(last_rows);
  for (const std::string& name : samples.column_names()) {
    const ColumnSpec* spec = find_column(name);
    const auto values = samples.numbers(name);
    if (values.empty() ||
        (spec != nullptr && spec->role != Role::label && spec->role != Role::counter)) {
      continue;
    }
    std::ranges::transform(counted, means.add_numbers(name).begin(),
                           [&](Rows rows) { return mean_of(values, rows); });
  }
  return means;
}

Samples stable_windows(const Samples& samples, const WindowOptions& options) {
  std::vector<RowWindow> windows = cut_windows(samples, options);
  std::erase_if(windows, [](const RowWindow& window) { return !window.stable; });
  return window_means(samples, windows);
}

}  // namespace wattbridge
