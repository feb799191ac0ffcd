#pragma once

// JSON lines, an array of such objects, and the saved reply to a Prometheus range query.

#include "formats/log_parser.hpp"

namespace wattbridge {

bool is_json_line(std::string_view line);
std::unique_ptr<LogParser> open_json_lines(LineReader lines, ReadContext& context);

/// Whether a text that starts so is one document, whose lines may be of any length.
bool starts_json_document(std::string_view start);
std::unique_ptr<LogParser> open_json_document(LineReader lines, ReadContext& context);

}  // namespace wattbridge
