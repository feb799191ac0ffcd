// Rows of processes in the sample table. Each follows its board's row, has its own share of the
// time in `process_util`, and has none of the board's numbers.
#pragma once

#include <string_view>

#include "wattbridge/samples.hpp"

namespace wattbridge {

namespace column {
inline constexpr std::string_view process_util = "process_util";
// These three are labels, like any other column of text outside the schema.
inline constexpr std::string_view process = "process";
inline constexpr std::string_view program = "program";
inline constexpr std::string_view user = "user";
}  // namespace column

inline bool is_process_row(const Samples& rows, std::size_t row) {
  return !is_missing(rows.number_at(column::process_util, row));
}

}  // namespace wattbridge
