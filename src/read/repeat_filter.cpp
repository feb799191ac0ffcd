#include "read/repeat_filter.hpp"

#include <array>
#include <bit>

namespace wattbridge {
namespace {

constexpr ReadReport::Change repeats = {"dropped", "row", "that only repeated an earlier scrape"};

/// All that a row says but its time, whatever other columns its batch has.
void append_content(const Samples& rows, std::span<const std::string> names, std::size_t row,
                    std::string& content) {
  for (const std::string& name : names) {
    const double value = rows.number_at(name, row);
    const std::string_view text = rows.text_at(name, row);
    if (name == column::timestamp || (is_missing(value) && text.empty())) continue;
    const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
    content.append(name).append(bytes.begin(), bytes.end()).append(text) += '\0';
  }
}

double scraped_at(const ScrapeTimes& times, const std::string& board, double time) {
  const auto points = times.find(board);
  if (points == times.end()) return missing;
  const auto point = points->second.find(time);
  return point == points->second.end() ? missing : point->second;
}

}  // namespace

ScrapeTimes read_scrape_times(const RangeReply& reply, const ReadOptions& options) {
  constexpr double longest_lookback_s = 86400;
  ScrapeTimes times;
  for (const RangeSeries& series : reply.series) {
    const SeriesIdentity identity = identify_series(series.labels, false, options);
    BoardName board;
    for (const auto& [name, member] : board_fields) board.*member = identity[name];
    auto& points = times[board.key()];
    for (const auto& [time, text] : series.points) {
      const auto number = split_number(text, '.');
      const double scraped = number ? number->value() : missing;
      if (scraped <= time + 1 && scraped >= time - longest_lookback_s) {
        points[time] = std::max(points[time], scraped);
      }
    }
  }
  return times;
}

Samples RepeatFilter::fresh_rows(const Samples& rows, const ScrapeTimes& times,
                                 ReadReport& report) {
  const std::vector<std::string> names = rows.column_names();
  const auto stamps = rows.numbers(column::timestamp);
  const std::vector<std::uint32_t> boards = registry_.identify(rows);
  std::vector<std::size_t> kept;
  for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    const std::string board = registry_[boards[begin]]->key();
    Last now = {.scraped = scraped_at(times, board, stamps[begin])};
    bool has_energy = false;
    for (; end < rows.size() && stamps[end] == stamps[begin] && boards[end] == boards[begin];
         ++end) {
      append_content(rows, names, end, now.content);
      has_energy = has_energy || !is_missing(rows.number_at(column::energy, end));
    }
    Last& last = boards_[board];
    if (now.content != last.content || (now.scraped > last.scraped && !has_energy)) {
      for (std::size_t row = begin; row < end; ++row) kept.push_back(row);
    }
    last = std::move(now);
  }
  report.count(repeats, {}, rows.size() - kept.size());
  return rows.select(kept);
}

}  // namespace wattbridge
