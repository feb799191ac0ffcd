#pragma once

#include <memory>

#include "core/read_report.hpp"
#include "io/line_reader.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// How far down a header is looked for, and how many rows are looked at to understand it.
inline constexpr std::size_t preview_lines = 200;

struct LogTraits {
  /// The rows are samples at a steady pace, which those of just any table need not be.
  bool steady = false;
  /// Each batch holds whole scrapes, and only one if they have no times.
  bool batch_is_scrape = false;
};

/// The rows of one log as they stand in it, in the sample table's columns and units.
class LogParser : public SampleReader {
 public:
  virtual LogTraits traits() const = 0;
};

/// Finds the format of `lines` from their content, and reports to `context`, which must outlive
/// the parser. Throws if there is no known format.
std::unique_ptr<LogParser> open_log(LineReader lines, ReadContext& context);

}  // namespace wattbridge
