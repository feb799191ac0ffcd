#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/plain_number.hpp"

namespace wattbridge {

/// A number as people write it: "+1 410", "1.234,5 W", "87.5%", "2e-3", "0x1F".
struct NumberText {
  std::string digits{};  ///< With a sign and a decimal point, and no grouping.
  int exponent = 0;
  std::string_view unit{};  ///< What follows the number.
  /// The decimal mark, if the number leaves no doubt about it.
  char mark = unknown_mark;
  /// Such as "1,234" when the decimal mark is not known.
  bool ambiguous = false;
  /// Whether a point or a comma was taken to group thousands.
  bool is_grouped = false;

  double value(const Scale& scale = {}) const;
};

/// Nothing if `cell` does not start with a number. `mark` decides where the number itself does not.
std::optional<NumberText> split_number(std::string_view cell, char mark);

/// "7" for "7.0", as pandas writes whole numbers in a column with gaps. Other text is unchanged.
std::string_view without_zero_fraction(std::string_view cell);

/// What tools write where they have no value: "N/A", "[Not Supported]", "<<<NULL>>>".
bool is_text_placeholder(std::string_view cell);
/// Those, and what only stands for nothing among numbers: "-", "NaN", "null".
bool is_number_placeholder(std::string_view cell);

/// The numbers that DCGM, NVML and AMD SMI give in place of a value. Some are fair byte rates and
/// energies, so ask only about values outside their column's range.
bool is_sentinel(double value);

/// Whether it starts as a spreadsheet's cell in error does, such as "#REF!", and so is no comment.
bool starts_with_failed_formula(std::string_view text);

}  // namespace wattbridge
