#include "formats/number_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"

namespace wattbridge {
namespace {

bool skip(std::string_view& rest, std::string_view prefix) {
  if (!rest.starts_with(prefix)) return false;
  rest.remove_prefix(prefix.size());
  return true;
}

/// Spaces of three widths, and apostrophes, which only ever group thousands.
bool skip_grouping(std::string_view& rest) {
  constexpr auto marks = std::to_array<std::string_view>(
      {" ", "'", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x99", "\xA0"});
  return std::ranges::any_of(marks, [&](std::string_view mark) { return skip(rest, mark); });
}

/// Takes digits, points and commas, and writes a space for each other grouping mark.
std::string take_mantissa(std::string_view& rest) {
  std::string mantissa;
  while (!rest.empty()) {
    if (is_digit(rest[0]) || rest[0] == '.' || rest[0] == ',') {
      mantissa += rest[0];
      rest.remove_prefix(1);
    } else if (std::string_view after = rest;
               !mantissa.empty() && skip_grouping(after) && is_digits(after.substr(0, 1))) {
      mantissa += ' ';
      rest = after;
    } else {
      break;
    }
  }
  return mantissa;
}

int take_exponent(std::string_view& rest) {
  std::string_view after = rest;
  if (!skip(after, "e") && !skip(after, "E")) return 0;
  skip(after, "+");
  std::int16_t exponent = 0;
  const auto [end, failure] = std::from_chars(after.begin(), after.end(), exponent);
  if (failure == std::errc()) rest = {end, after.end()};
  return exponent;
}

/// Whether `whole` is digits in groups of three, such as "1,234,567".
bool is_grouped(std::string_view whole) {
  const std::size_t first = whole.find_first_of("., ");
  if (first == 0 || first > 3 || whole[0] == '0' || (whole.size() - first) % 4 != 0) return false;
  for (std::size_t at = first; at < whole.size(); at += 4) {
    if (whole[at] != whole[first] || !is_digits(whole.substr(at + 1, 3))) return false;
  }
  return true;
}

/// The decimal mark that `mantissa` proves, if any.
char shown_mark(std::string_view mantissa, bool has_exponent) {
  const std::size_t last = mantissa.find_last_of(".,");
  if (last == std::string_view::npos) return unknown_mark;
  if (has_exponent || !is_grouped(mantissa)) return mantissa[last];
  if (mantissa.find(mantissa[last]) == last) return unknown_mark;
  return mantissa[last] == ',' ? '.' : ',';
}

std::optional<NumberText> split_hexadecimal(std::string_view digits) {
  std::uint64_t bits = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), bits, 16);
  if (failure != std::errc() || end != digits.end()) return std::nullopt;
  return NumberText{.digits = std::to_string(bits)};
}

}  // namespace

double NumberText::value(const Scale& scale) const {
  const std::string text = fmt::format("{}e{}", digits, exponent + scale.exponent);
  // What a double cannot hold is impossible for every column, unless it is next to nothing.
  double parsed = exponent < 0 ? 0 : std::numeric_limits<double>::infinity();
  std::from_chars(text.data(), text.data() + text.size(), parsed);
  return parsed * scale.factor + scale.offset;
}

std::optional<NumberText> split_number(std::string_view cell, char mark) {
  if (skip(cell, "0x") || skip(cell, "0X")) return split_hexadecimal(cell);
  NumberText number;
  skip(cell, "'");  // How spreadsheets keep a number as text.
  if (skip(cell, "-") || skip(cell, "\xE2\x88\x92")) {
    number.digits = "-";
  } else {
    skip(cell, "+");
  }
  const std::string mantissa = take_mantissa(cell);
  if (std::ranges::none_of(mantissa, is_digit)) return std::nullopt;
  const std::size_t before_exponent = cell.size();
  number.exponent = take_exponent(cell);
  const bool has_exponent = cell.size() < before_exponent;
  number.unit = trim(cell);

  number.mark = shown_mark(mantissa, has_exponent);
  if (number.mark != unknown_mark) mark = number.mark;
  number.ambiguous = mark == unknown_mark && mantissa.find_first_of(".,") != std::string::npos;
  const std::size_t mark_at = std::min(mantissa.find(mark), mantissa.size());
  const std::string_view whole = std::string_view(mantissa).substr(0, mark_at);
  const std::string fraction = mantissa.substr(std::min(mark_at + 1, mantissa.size()));
  if (!whole.empty() && !is_digits(whole) && !is_grouped(whole)) return std::nullopt;
  if (!fraction.empty() && !is_digits(fraction)) return std::nullopt;
  number.is_grouped = whole.find_first_of(".,") != std::string_view::npos;
  std::ranges::copy_if(whole, std::back_inserter(number.digits), is_digit);
  if (!fraction.empty()) number.digits += '.' + fraction;
  return number;
}

std::string_view without_zero_fraction(std::string_view cell) {
  const std::string_view whole = cell.substr(0, cell.find_first_of(".,"));
  const bool is_zero = cell.size() > whole.size() + 1 &&
                       cell.find_first_not_of('0', whole.size() + 1) == std::string_view::npos;
  return is_zero && is_digits(whole) ? whole : cell;
}

bool starts_with_failed_formula(std::string_view text) {
  return std::ranges::any_of(split("#N/A #VALUE! #REF! #DIV/0! #NAME? #NUM! #NULL! #SPILL!", ' '),
                             [&](std::string_view code) { return text.starts_with(code); });
}

bool is_text_placeholder(std::string_view cell) {
  if (cell == "N/A" || cell == "[N/A]" || cell == "#N/A") return true;
  if (cell.starts_with("<<<") && cell.ends_with(">>>")) return true;
  return cell.starts_with('[') && cell.ends_with(']') &&
         word_index(
             "notsupported insufficientpermissions unknownerror functionnotfound notfound "
             "gpuislost gpurequiresreset requestedfunctionalityhasbeendeprecated",
             name_key(cell));
}

bool is_number_placeholder(std::string_view cell) {
  if (is_text_placeholder(cell)) return true;
  if (std::ranges::any_of(cell, is_digit)) return false;
  if (cell.starts_with('[') && cell.ends_with(']')) return true;
  return word_index("- -- --- \xE2\x80\x93 \xE2\x80\x94 \\N", cell) ||
         word_index("na nan null none nil nat notsupported notavailable", name_key(cell));
}

bool is_sentinel(double value) {
  const auto is_blank = [&](double blank) { return value >= blank && value <= blank + 15; };
  return is_blank(0x7FFFFFF0) || is_blank(0x1p47) || value == 0xFFFF || value == 0xFFFFFFFF ||
         (value >= 9.2e18 && value <= 1.85e19);
}

}  // namespace wattbridge
