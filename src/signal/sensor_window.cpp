#include "signal/sensor_window.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/columns.hpp"
#include "core/duration.hpp"
#include "core/text.hpp"
#include "signal/aligner.hpp"
#include "signal/series_tracker.hpp"

namespace wattbridge {
namespace {

constexpr std::array windows_s = {0.0, 0.05, 0.1, 0.15, 0.25, 0.5, 0.75,
                                  1.0, 1.25, 1.5, 2.0,  3.0,  5.0};
constexpr std::array lags_s = {0.0, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75, 1.0, 1.5, 2.0};

/// Changes are taken over about this long: more than a sensor holds one reading, and so short that
/// heat and the misfit of a linear model hardly enter.
constexpr double change_s = 0.3;
constexpr double slowest_step_s = 2.5;
constexpr std::size_t fewest_changes = 50;
constexpr std::size_t most_piece_rows = 3000;
constexpr std::size_t most_rows = 40'000;
/// Alignment must leave at most this share of the error that none does.
constexpr double needed_gain = 0.9;

/// The sum of squares of the last variable that the others leave unexplained, by Gaussian
/// elimination on the upper triangle of their products.
double residual(std::vector<double> products, std::size_t size) {
  for (std::size_t pivot = 0; pivot + 1 < size; ++pivot) {
    // A little ridge keeps counters that never move, or that move as one, harmless.
    const double diagonal = products[pivot * size + pivot] + 1e-6;
    for (std::size_t i = pivot + 1; i < size; ++i) {
      const double factor = products[pivot * size + i] / diagonal;
      for (std::size_t j = i; j < size; ++j)
        products[i * size + j] -= factor * products[pivot * size + j];
    }
  }
  return products.back();
}

/// A stretch of one device's series, with the running integral of each counter.
class Piece {
 public:
  Piece(const Samples& samples, std::span<const double> times, std::span<const std::size_t> rows,
        std::span<const ColumnSpec* const> counters)
      : width_(counters.size()), values_(rows.size() * width_), integrals_(values_.size()) {
    const auto watts = samples.numbers(column::power);
    for (const std::size_t row : rows) {
      times_.push_back(times[row] - times[rows[0]]);
      watts_.push_back(watts[row]);
    }
    for (std::size_t k = 0; k < width_; ++k) {
      const auto source = samples.numbers(counters[k]->name);
      double value = 0;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (!is_missing(source[rows[i]])) value = source[rows[i]] / counters[k]->full_scale;
        values_[i * width_ + k] = value;
        if (i == 0) continue;
        integrals_[i * width_ + k] =
            integrals_[(i - 1) * width_ + k] + value * (times_[i] - times_[i - 1]);
      }
    }
    stride_ = static_cast<std::size_t>(
        std::clamp(std::round(change_s / median_step(times, rows)), 1.0, 1e3));
  }

  std::size_t changes() const {
    std::size_t count = 0;
    for (std::size_t i = stride_; i < times_.size(); i += stride_) {
      count += is_missing(watts_[i] - watts_[i - stride_]) ? 0 : 1;
    }
    return count;
  }

  /// What a linear fit of changes in power to changes in the aligned counters leaves.
  double misfit(const Preprocessing& sensor) const {
    const std::size_t size = width_ + 1;
    std::vector<double> products(size * size);
    std::vector<double> now(size);
    std::vector<double> before(size, missing);
    std::size_t start_row = 0;
    std::size_t end_row = 0;
    for (std::size_t i = 0; i < times_.size(); i += stride_, std::swap(now, before)) {
      const double end = times_[i] - sensor.lag_s;
      const double start = end - sensor.window_s;
      while (times_[end_row] < end - 1e-5) ++end_row;
      while (times_[start_row] < start) ++start_row;
      for (std::size_t k = 0; k < width_; ++k) {
        now[k] =
            sensor.window_s == 0
                ? values_[end_row * width_ + k]
                : (integral(end_row, k, end) - integral(start_row, k, start)) / sensor.window_s;
      }
      now.back() = watts_[i];
      if (is_missing(now.back() - before.back())) continue;
      for (std::size_t a = 0; a < size; ++a) before[a] -= now[a];
      for (std::size_t a = 0; a < size; ++a) {
        for (std::size_t b = a; b < size; ++b) products[a * size + b] += before[a] * before[b];
      }
    }
    return residual(std::move(products), size);
  }

 private:
  /// Up to `time`, which `row` covers.
  double integral(std::size_t row, std::size_t k, double time) const {
    return integrals_[row * width_ + k] - values_[row * width_ + k] * (times_[row] - time);
  }

  std::size_t width_;
  std::vector<double> times_;
  std::vector<double> watts_;
  std::vector<double> values_;
  std::vector<double> integrals_;
  std::size_t stride_ = 1;
};

std::vector<const ColumnSpec*> telling_counters(const Samples& samples) {
  std::vector<std::string> present;
  for (std::string& name : samples.column_names()) {
    if (!std::ranges::all_of(samples.numbers(name), is_missing)) present.push_back(std::move(name));
  }
  const Unit unit = has_profiling_counters(present) ? Unit::ratio : Unit::percent;
  std::vector<const ColumnSpec*> counters;
  for (const std::string& name : present) {
    const ColumnSpec* spec = find_column(name);
    if (spec != nullptr && spec->unit == unit) counters.push_back(spec);
  }
  return counters;
}

/// Pieces from all over the samples, of `most_rows` together.
std::vector<Piece> choose_pieces(const Samples& samples) {
  const auto counters = telling_counters(samples);
  if (counters.empty() || !samples.has(column::power)) return {};
  const std::vector<double> times = row_times(samples);
  const double share = static_cast<double>(most_rows) / static_cast<double>(samples.size());
  std::vector<Piece> pieces;
  double allowance = 0;
  for (const auto& series : board_series(samples)) {
    if (!(median_step(times, series) <= slowest_step_s)) continue;
    for (std::size_t begin = 0; begin < series.size(); begin += most_piece_rows) {
      const auto rows =
          std::span(series).subspan(begin, std::min(most_piece_rows, series.size() - begin));
      const auto size = static_cast<double>(rows.size());
      const bool is_due = allowance >= 0;
      allowance += share * size;
      if (!is_due || is_missing(median_step(times, rows))) continue;
      Piece piece(samples, times, rows, counters);
      // Fewer changes than this would be explained by any window.
      if (piece.changes() < 2 * counters.size() + 4) continue;
      allowance -= size;
      pieces.push_back(std::move(piece));
    }
  }
  return pieces;
}

}  // namespace

Preprocessing estimate_sensor(const Samples& samples) {
  const std::vector<Piece> pieces = choose_pieces(samples);
  std::size_t changes = 0;
  for (const Piece& piece : pieces) changes += piece.changes();
  if (changes < fewest_changes) return {};

  const auto misfit = [&](const Preprocessing& sensor) {
    double sum = 0;
    for (const Piece& piece : pieces) sum += piece.misfit(sensor);
    return sum;
  };
  Preprocessing best;
  // A gain of under (0.01 W)² a change is rounding.
  double least = needed_gain * misfit(best) - 1e-4 * static_cast<double>(changes);
  for (const double window : windows_s) {
    for (const double lag : lags_s) {
      const double error = misfit({window, lag});
      // Of candidates that the log's step cannot tell apart, the shortest stays.
      if (error >= least) continue;
      least = error * (1 - 1e-6);
      best = {window, lag};
    }
  }
  return best;
}

std::string describe_sensor(const Preprocessing& sensor) {
  std::vector<std::string> parts;
  if (sensor.window_s > 0) parts.push_back("averages over " + format_duration(sensor.window_s));
  if (sensor.lag_s > 0) parts.push_back("lags by " + format_duration(sensor.lag_s));
  return parts.empty() ? "shows no averaging or lag against the counters" : join(parts, " and ");
}

}  // namespace wattbridge
