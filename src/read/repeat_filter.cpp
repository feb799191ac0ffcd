#include "read/repeat_filter.hpp"

#include <array>
#include <bit>

namespace wattbridge {
namespace {

constexpr ReadReport::Change repeats = {"dropped", "row", "that only repeated an earlier scrape"};

/// All that a row says but its time, whatever other columns its batch has.
class Content {
 public:
  explicit Content(const Samples& rows) {
    for (const std::string& name : rows.column_names()) {
      if (name != column::timestamp)
        columns_.push_back({name, rows.numbers(name), rows.text(name)});
    }
  }

  void append(std::size_t row, std::string& content) const {
    for (const Column& column : columns_) {
      if (column.text != nullptr && !(*column.text)[row].empty()) {
        content.append(column.name).append((*column.text)[row]) += '\0';
      } else if (column.text == nullptr && !is_missing(column.numbers[row])) {
        const auto bytes = std::bit_cast<std::array<char, sizeof(double)>>(column.numbers[row]);
        content.append(column.name).append(bytes.data(), bytes.size());
      }
    }
  }

 private:
  struct Column {
    std::string name;
    std::span<const double> numbers;
    const TextColumn* text;
  };
  std::vector<Column> columns_;
};

}  // namespace

Samples RepeatFilter::fresh_rows(Samples rows, ReadReport& report) {
  const auto stamps = rows.numbers(column::timestamp);
  const auto energy = rows.numbers(column::energy);
  if (energy.empty()) return rows;
  const std::vector<std::uint32_t> boards = registry_.identify(rows);
  last_.resize(registry_.size());
  const Content content(rows);
  std::vector<std::size_t> kept;
  std::string now;
  for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    now.clear();
    bool has_energy = false;
    for (; end < rows.size() && stamps[end] == stamps[begin] && boards[end] == boards[begin];
         ++end) {
      content.append(end, now);
      has_energy = has_energy || !is_missing(energy[end]);
    }
    if (has_energy && now == last_[boards[begin]]) continue;
    for (std::size_t row = begin; row < end; ++row) kept.push_back(row);
    now.swap(last_[boards[begin]]);
  }
  report.count(repeats, {}, rows.size() - kept.size());
  if (kept.size() == rows.size()) return rows;
  return rows.select(kept);
}

}  // namespace wattbridge
