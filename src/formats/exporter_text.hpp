#pragma once

// Prometheus text from dcgm-exporter or AMD's exporter: one scrape, or many one after the other.

#include "formats/log_parser.hpp"

namespace wattbridge {

bool starts_exporter_text(std::string_view line);

/// `ahead` is the number of lines before the one that `starts_exporter_text` accepted.
std::unique_ptr<LogParser> open_exporter_text(LineReader lines, std::size_t ahead,
                                              ReadContext& context);

/// The rows of one page as an exporter served it. Throws if it is garbled; a value that is
/// merely impossible becomes missing.
Samples parse_exporter_page(LineReader lines, ReadContext& context);

}  // namespace wattbridge
