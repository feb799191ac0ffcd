#include "billing/peaks.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "numeric/statistics.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::billing {
namespace {

// 1.6 GB of them, or a month of 2,000 hosts by the minute.
constexpr std::size_t max_windows = 100'000'000;
// A board that is held back hovers a little under its limit.
constexpr double share_at_limit = 0.97;

struct Power {
  std::vector<double> watts{};
  double joules = 0;
  double seconds = 0;
  double peak_w = missing;
  double peak_at_s = missing;
  bool is_peak_whole = false;

  /// A window at the edge of the data may be a moment long, and then counts only for want of
  /// others.
  void add(double start_s, double window_j, double covered_s, bool is_whole) {
    joules += window_j;
    seconds += covered_s;
    if (is_whole && !is_peak_whole)
      *this = {.joules = joules, .seconds = seconds, .is_peak_whole = true};
    if (is_whole != is_peak_whole) return;
    if (watts.emplace_back(window_j / covered_s) <= peak_w * (1 + 1e-9)) return;
    peak_w = watts.back();
    peak_at_s = start_s;
  }
};

}  // namespace

void Peaks::add(std::size_t timeline, const energy::AttributedStep& step) {
  if (step.energy.seconds == 0) return;
  if (cursors_.size() <= timeline) cursors_.resize(timeline + 1);
  Cursor& cursor = cursors_[timeline];
  if (cursor.board != step.board) {
    cursor = {.board = step.board,
              .series = {&all_, step.board->host.empty() ? &unnamed_ : &hosts_[step.board->host]}};
  }
  for (auto window = static_cast<std::int64_t>(step.start_s / window_s_);
       static_cast<double>(window) * window_s_ < step.end_s; ++window) {
    add_window(cursor, timeline, step, window);
  }
}

void Peaks::add_window(Cursor& cursor, std::size_t timeline, const energy::AttributedStep& step,
                       std::int64_t window) {
  const double start_s = static_cast<double>(window) * window_s_;
  const double from_s = std::max(step.start_s - start_s, 0.0);
  const double to_s = std::min(step.end_s - start_s, window_s_);
  const double watts = step.energy.joules() / (step.end_s - step.start_s);
  if (!cursor.period.holds(start_s)) {
    cursor.period = energy::period_at(start_s, periods_.every, periods_.zone);
    for (const int k : {0, 1})
      cursor.uses[k] = &cursor.series[k]->boards[cursor.period.start_s][timeline];
  }
  if (std::exchange(cursor.block, window / block_size) != window / block_size) {
    for (const int k : {0, 1}) {
      const auto [entry, added] = cursor.series[k]->blocks.try_emplace(cursor.block);
      cursor.blocks[k] = &entry->second;
      if (added && ++blocks_ * block_size > max_windows) {
        throw Error("the peaks need more than " + count_of(max_windows, "window"),
                    "Pass a longer --peak-window");
      }
    }
  }
  for (const int k : {0, 1}) {
    Window& sums = (*cursor.blocks[k])[window % block_size];
    sums = {sums.joules + watts * (to_s - from_s),
            std::min(sums.from_s, static_cast<float>(from_s)),
            std::max(sums.to_s, static_cast<float>(to_s))};
    BoardUse& use = *cursor.uses[k];
    use.limit_w = step.limit_w;
    use.seconds += to_s - from_s;
    if (watts >= share_at_limit * step.limit_w) use.at_limit_s += to_s - from_s;
  }
}

void Peaks::add_rows(const std::string& host, const Series& series, BillTable& table) const {
  std::map<double, Power> powers;
  for (const auto& [number, block] : series.blocks) {
    for (std::int64_t k = 0; k < block_size; ++k) {
      const double covered_s = block[k].to_s - block[k].from_s;
      if (covered_s <= 0) continue;
      const double start_s = static_cast<double>(number * block_size + k) * window_s_;
      powers[std::prev(series.boards.upper_bound(start_s))->first].add(
          start_s + block[k].from_s, block[k].joules, covered_s, 2 * covered_s >= window_s_);
    }
  }
  for (const auto& [period_start_s, power] : powers) {
    const auto& boards = series.boards.at(period_start_s);
    BoardUse all{.limit_w = 0};
    for (const auto& [timeline, use] : boards)
      all = {all.limit_w + use.limit_w, all.seconds + use.seconds, all.at_limit_s + use.at_limit_s};
    const auto [start, end] = periods_.of(period_start_s);
    const std::size_t row = table.rows.size();
    table.rows.resize(row + 1);
    table.rows.add_text(column::host).set(row, host);
    table.rows.add_text(energy::period_start_column).set(row, start);
    table.rows.add_text(energy::period_end_column).set(row, end);
    table.rows.add_text("peak_at").set(
        row, energy::local_time_text(std::round(power.peak_at_s), periods_.zone));
    const energy::Figures figures = {
        {"gpus", static_cast<double>(boards.size())},
        {"mean_total_w", power.joules / power.seconds},
        {"p99_total_w", quantile(power.watts, 0.99)},
        {"peak_total_w", power.peak_w},
        {"limit_total_w", all.limit_w},
        {"headroom_w", all.limit_w - power.peak_w},
        {"at_limit_percent",
         is_missing(all.limit_w) ? missing : 100 * all.at_limit_s / all.seconds}};
    for (const auto& [name, value] : figures) table.rows.add_numbers(name)[row] = value;
  }
}

BillTable Peaks::table(const energy::Period& data) {
  periods_.data = data;
  BillTable table{.columns = {"host", "period_start", "period_end", "gpus", "mean_total_w",
                              "p99_total_w", "peak_total_w", "peak_at", "limit_total_w",
                              "headroom_w", "at_limit_percent"}};
  add_rows("", all_, table);
  for (const auto& [host, series] : hosts_) add_rows(host, series, table);
  return table;
}

}  // namespace wattbridge::billing
