#pragma once

// Logs whose samples are pairs of a name and a value, read by the rules of a table.

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "formats/log_parser.hpp"

namespace wattbridge {

using Record = std::vector<std::pair<std::string, std::string>>;

/// Fills an empty record from as many lines as it takes. Returns false at the end.
using RecordReader = std::function<bool(LineReader&, Record&)>;

/// The cells that hold the metric's name and its value, in a table with a row for each value.
struct LongLayout {
  std::size_t metric = 0;
  std::size_t value = 0;
};
std::optional<LongLayout> find_long_layout(const std::vector<std::string>& headings);

/// The names of the first records are the headings. Records of a long table are joined into one
/// for each time and GPU, which holds them all in memory.
std::unique_ptr<LogParser> open_record_log(LineReader lines, RecordReader reader,
                                           std::string_view format, ReadContext& context);

}  // namespace wattbridge
