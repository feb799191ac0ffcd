#include "formats/table_writer.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "core/timestamp.hpp"
#include "formats/csv.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

/// The fewest digits that read back exactly, with an exponent only at the extremes.
void append_number(std::string& out, double value) {
  std::array<char, 48> digits{};
  const double size = std::abs(value);
  const auto style = size < 1e-9 || size >= 1e15 ? std::chars_format::general  //
                                                 : std::chars_format::fixed;
  const auto result =
      size < 1e15 && value == std::trunc(value)
          ? std::to_chars(digits.begin(), digits.end(), static_cast<std::int64_t>(value))
          : std::to_chars(digits.begin(), digits.end(), value, style);
  out.append(digits.begin(), result.ptr);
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

  void append(std::string& out, std::size_t row) const {
    if (!codes_.empty()) out += texts_[codes_[row]];
    if (numbers_.empty() || !std::isfinite(numbers_[row])) return;
    if (is_timestamp_) {
      append_timestamp(out, numbers_[row]);
    } else {
      append_number(out, numbers_[row]);
    }
  }

 private:
  std::span<const double> numbers_;
  bool is_timestamp_;
  std::span<const std::uint32_t> codes_;
  std::vector<std::string> texts_;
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
  for (const std::string& name : columns_) columns.emplace_back(samples, name);
  for (std::size_t row = 0; row < samples.size(); ++row) {
    line_.clear();
    for (const ColumnCells& cells : columns) {
      if (&cells != columns.data()) line_ += ',';
      cells.append(line_, row);
    }
    line_ += '\n';
    output_->write(line_);
  }
}

}  // namespace wattbridge
