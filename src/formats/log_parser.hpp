#pragma once

#include <memory>

#include "core/read_report.hpp"
#include "io/line_reader.hpp"
#include "wattbridge/sample_reader.hpp"

namespace wattbridge {

/// How far down a header is looked for, and how many rows are looked at to understand it.
inline constexpr std::size_t preview_lines = 200;

/// The rows of one log as they stand in it, in the sample table's columns and units.
class LogParser : public SampleReader {
 public:
  /// Whether the rows are known to be samples at a steady pace, as opposed to any table.
  virtual bool is_steady() const = 0;
};

/// Finds the format of `lines` from their content, and reports to `context`, which must outlive
/// the parser. Throws if there is no known format.
std::unique_ptr<LogParser> open_log(LineReader lines, ReadContext& context);

}  // namespace wattbridge
