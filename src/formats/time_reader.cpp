#include "formats/time_reader.hpp"

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/text.hpp"

namespace wattbridge {
namespace {

using Kind = ParsedTime::Kind;

/// Seconds from a count since 1970, whose size shows its unit unless the column gives one.
std::optional<double> counted_seconds(const Field& field, std::string_view cell, char mark) {
  double count = 0;
  if (!parse_plain_number(cell, mark, 0, count)) {
    if (cell.find(':') != std::string_view::npos) return std::nullopt;
    const auto number = split_number(cell, mark);
    if (!number || !number->unit.empty()) return std::nullopt;
    count = number->value();
  }
  if (!field.has_unit || !epoch_exponent(count)) return epoch_seconds(count);
  const double seconds = field.scale.apply(count);
  if (epoch_exponent(seconds) != 0) return std::nullopt;
  return whole_microseconds(seconds);
}

}  // namespace

TimeReader::TimeReader(ReadContext& context)
    : context_(&context),
      order_(context.options.date_order),
      resolver_(time_zone_of(context.options)) {}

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
  if (const auto seconds = counted_seconds(field, cell, values.decimal_mark())) {
    context_->report.add_zone_use({.has_zone = true});
    return *seconds;
  }
  const ParsedTime time = parse_time(cell, order_);
  if (!order_) order_ = time.order;
  if (time.kind == Kind::zoned || time.kind == Kind::local) {
    try {
      const double seconds = resolver_.resolve_next(time, cell);
      context_->report.add_zone_use(resolver_.zone_use());
      if (seconds >= 0) return seconds;
    } catch (const UsageError& error) {
      throw values.error(error.cause(), error.hint());
    }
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
  if (cell.find(':') == cell.rfind(':') && cell.find_first_of(".,") != std::string_view::npos) {
    throw values.error(
        fmt::format("the time {} has only minutes and seconds, as a spreadsheet shows it",
                    in_quotes(cell)),
        "Give the original log, or save the column with its date and hour");
  }
  const ParsedTime time = parse_time(cell);
  if (time.kind != Kind::time_of_day) return values.invalid(field, cell, "which is no time of day");
  constexpr double day = 86400;
  if (is_missing(last_time_of_day_)) {
    midnight_ = -time.seconds;
    context_->report.add_routine_remark(
        "the times have no date, so elapsed_s counts from the first");
  } else if (time.seconds < last_time_of_day_ - day / 2) {
    midnight_ += day;
  } else if (time.seconds > last_time_of_day_ + day / 2 && midnight_ > 0) {
    midnight_ -= day;  // A device that was read just before the others, and before midnight.
  }
  last_time_of_day_ = time.seconds;
  return std::max(0.0, whole_microseconds(midnight_ + time.seconds));
}

std::vector<double> read_timestamps(const std::vector<std::string>& cells, ReadContext& context) {
  std::vector<double> times;
  times.reserve(cells.size());
  ValueReader values(context, OnInvalid::error,
                     [&] { return fmt::format("row {}", times.size()); });
  const Field field(column::timestamp, column::timestamp);
  TimeReader reader(context);
  for (const std::string& cell : cells) reader.preview(cell);
  for (const std::string& cell : cells) times.push_back(reader.read(field, trim(cell), values));
  return times;
}

}  // namespace wattbridge
