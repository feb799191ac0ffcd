#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "formats/binding.hpp"
#include "formats/device_columns.hpp"
#include "formats/time_reader.hpp"
#include "io/line_reader.hpp"

namespace wattbridge {

/// Turns rows of cells into batches of samples, for every format that has a header row.
class RowDecoder {
 public:
  /// `lines` only gives errors their place. It and `context` must outlive the decoder.
  RowDecoder(const TableHead& head, const LineReader& lines, ReadContext& context);
  RowDecoder(TableHead head, ValueReader::Locator locator, ReadContext& context);

  /// In the order that tables are written.
  const std::vector<std::string>& columns() const { return columns_; }
  /// Whether any column holds measurements, unlike time and identity.
  bool has_measurements() const;
  /// Whether every column stands under its own name.
  bool has_own_names() const;

  /// Empties `batch`, for `add` to fill until `finish`.
  void start(Samples& batch);
  /// Takes one cell per heading.
  void add(std::span<const std::string_view> cells);
  /// For a line that is no row of this table: throws, or in a vendor's log counts it.
  void reject_line(std::string_view cause, std::string_view cure);
  bool is_full() const;
  /// Whether to hand the batch over, because it is full or the input has paused.
  bool should_finish(LineReader& lines) const;
  /// Returns false if no row was added.
  bool finish();

 private:
  struct NumberSlot {
    BoundField field;
    double* out = nullptr;
  };
  struct TimeSlot {
    BoundField field;
    TimeReader reader;
    double* out = nullptr;
  };
  struct Recent {
    std::string cell;
    std::uint32_t code = 0;
  };
  struct TextSlot {
    BoundField field;
    TextColumn* out = nullptr;
    /// By their last letter and length, which tells apart the devices that take turns in a log.
    std::array<Recent, 16> recent{};
  };

  std::string_view cell_of(const BoundField& field, std::span<const std::string_view> cells);
  void learn_decimal_mark(const TableHead& head);
  void add_row(std::span<const std::string_view> cells);

  ReadContext* context_;
  ValueReader values_;
  std::optional<DeviceColumns> devices_;
  std::vector<NumberSlot> numbers_;
  std::vector<TimeSlot> times_;
  std::vector<TextSlot> texts_;
  std::vector<std::string> columns_;
  bool has_own_names_ = true;
  Samples* batch_ = nullptr;
  std::size_t rows_ = 0;
  std::size_t most_rows_ = batch_rows;
  std::size_t text_bytes_ = 0;
  std::string joined_;
  bool has_read_ = false;
  std::string first_rejection_;
};

}  // namespace wattbridge
