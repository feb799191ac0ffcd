#include "formats/table_writer.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/timestamp.hpp"
#include "formats/csv.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

constexpr std::size_t longest_number = 48;

/// The fewest digits that read back exactly, with an exponent only at the extremes.
char* write_number(char* out, double value) {
  char* const end = out + longest_number;
  // Tools log at most three decimals of most things, and whole numbers are far quicker to write.
  if (value >= 0 && value < 1e12) {
    const auto thousandths = std::llrint(value * 1000);
    if (static_cast<double>(thousandths) / 1000 == value) {
      out = std::to_chars(out, end, thousandths / 1000).ptr;
      auto fraction = static_cast<int>(thousandths % 1000);
      if (fraction != 0) *out++ = '.';
      for (; fraction != 0; fraction = fraction % 100 * 10)
        *out++ = static_cast<char>('0' + fraction / 100);
      return out;
    }
  }
  const bool is_extreme = std::abs(value) < 1e-9 || std::abs(value) >= 1e15;
  return std::to_chars(out, end, value,
                       is_extreme ? std::chars_format::general : std::chars_format::fixed)
      .ptr;
}

class ColumnCells {
 public:
  ColumnCells(const Samples& samples, std::string_view name)
      : numbers_(samples.numbers(name)), is_timestamp_(name == column::timestamp) {
    const TextColumn* text = samples.text(name);
    if (text == nullptr) return;
    codes_ = text->codes();
    for (const std::string& entry : text->dictionary())
      append_csv_text(texts_.emplace_back(), entry);
  }

  std::size_t longest() const {
    std::size_t size = longest_number;
    for (const std::string& text : texts_) size = std::max(size, text.size());
    return size;
  }

  char* write(char* out, std::size_t row) {
    if (!codes_.empty()) return std::ranges::copy(texts_[codes_[row]], out).out;
    if (numbers_.empty() || !std::isfinite(numbers_[row])) return out;
    if (!is_timestamp_) return write_number(out, numbers_[row]);
    if (row == 0 || numbers_[row] != numbers_[row - 1]) {
      time_.clear();
      append_timestamp(time_, numbers_[row]);
    }
    return std::ranges::copy(time_, out).out;
  }

 private:
  std::span<const double> numbers_;
  bool is_timestamp_;
  std::span<const std::uint32_t> codes_;
  std::vector<std::string> texts_;
  std::string time_;
};

}  // namespace

TableWriter::TableWriter(Output& output, std::vector<std::string> columns)
    : output_(&output), columns_(std::move(columns)) {
  for (const std::string& name : columns_) {
    if (&name != columns_.data()) line_ += ',';
    append_csv_text(line_, name);
  }
  output_->write(line_ + '\n');
}

void TableWriter::write(const Samples& samples) {
  std::vector<ColumnCells> columns;
  columns.reserve(columns_.size());
  std::size_t longest_line = 1;
  for (const std::string& name : columns_)
    longest_line += columns.emplace_back(samples, name).longest() + 1;
  line_.resize(longest_line);
  for (std::size_t row = 0; row < samples.size(); ++row) {
    char* out = line_.data();
    for (ColumnCells& cells : columns) {
      if (&cells != columns.data()) *out++ = ',';
      out = cells.write(out, row);
    }
    *out++ = '\n';
    output_->write({line_.data(), out});
  }
}

void write_table(const std::string& path, const Samples& table, Output::Mode mode) {
  Output output(path, mode);
  TableWriter(output, table.column_names()).write(table);
  output.commit();
}

}  // namespace wattbridge
