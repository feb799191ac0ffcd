#include "formats/time_reader.hpp"

#include <utility>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/timestamp.hpp"

namespace wattbridge {
namespace {

using Kind = ParsedTime::Kind;

/// Seconds from a count since 1970, whose size shows its unit unless the column gives one.
std::optional<double> epoch_seconds(const Field& field, std::string_view cell, char mark) {
  double count = 0;
  if (!parse_plain_number(cell, mark, 0, count)) {
    if (cell.find(':') != std::string_view::npos) return std::nullopt;
    const auto number = split_number(cell, mark);
    if (!number || !number->unit.empty()) return std::nullopt;
    count = number->value();
  }
  const auto exponent = epoch_exponent(count);
  if (!exponent) return std::nullopt;
  const double seconds =
      field.has_unit ? field.scale.apply(count) : times_power_of_ten(count, *exponent);
  if (epoch_exponent(seconds) != 0) return std::nullopt;
  return whole_microseconds(seconds);
}

}  // namespace

TimeReader::TimeReader(ReadContext& context)
    : context_(&context), order_(context.options.date_order) {}

void TimeReader::preview(std::string_view cell) {
  if (!order_) order_ = parse_time(cell).order;
}

double TimeReader::read(const Field& field, std::string_view cell, ValueReader& values) {
  if (cell == last_cell_ && !is_missing(last_value_)) return last_value_;
  if (cell.empty()) return missing;
  last_cell_ = cell;
  last_value_ = field.column == column::timestamp ? timestamp(field, cell, values)
                                                  : elapsed(field, cell, values);
  return last_value_;
}

double TimeReader::timestamp(const Field& field, std::string_view cell, ValueReader& values) {
  if (const auto seconds = epoch_seconds(field, cell, values.decimal_mark())) return *seconds;
  const ParsedTime time = parse_time(cell, order_);
  if (!order_) order_ = time.order;
  if (time.kind == Kind::zoned && time.seconds >= 0) return time.seconds;
  if (time.kind == Kind::local && time.seconds >= context_->options.utc_offset_s.value_or(0)) {
    const auto& offset = context_->options.utc_offset_s;
    if (!offset && !std::exchange(reported_zone_, true)) {
      context_->report.add_remark("took times with no zone as UTC; if not, pass --utc-offset");
    }
    return whole_microseconds(time.seconds - offset.value_or(0));
  }
  if (time.kind == Kind::ambiguous) {
    throw values.error(
        fmt::format("the date {} may have the day or the month first", in_quotes(cell)),
        "Pass --date-order dmy or --date-order mdy");
  }
  if (is_number_placeholder(cell)) return values.number(field, cell);
  return values.invalid(field, cell, "which is not a date and time",
                        "Write it like 2026-03-01T12:00:00Z, or as seconds since 1970");
}

double TimeReader::elapsed(const Field& field, std::string_view cell, ValueReader& values) {
  if (cell.find(':') == std::string_view::npos) return values.number(field, cell);
  const ParsedTime time = parse_time(cell);
  if (time.kind != Kind::time_of_day) return values.invalid(field, cell, "which is no time of day");
  constexpr double day = 86400;
  if (is_missing(last_time_of_day_)) {
    midnight_ = -time.seconds;
    context_->report.add_remark("the times have no date, so elapsed_s counts from the first");
  } else if (time.seconds < last_time_of_day_ - day / 2) {
    midnight_ += day;
  } else if (time.seconds > last_time_of_day_ + day / 2 && midnight_ > 0) {
    midnight_ -= day;  // A device that was read just before the others, and before midnight.
  }
  last_time_of_day_ = time.seconds;
  return std::max(0.0, whole_microseconds(midnight_ + time.seconds));
}

}  // namespace wattbridge
