#pragma once

// The output of `dcgmi dmon` from DCGM 2.0 on, with or without a time before each line.

#include "formats/log_parser.hpp"

namespace wattbridge {

bool starts_dcgm_dmon(std::string_view line);

/// `ahead` is the number of lines before the one that `starts_dcgm_dmon` accepted.
std::unique_ptr<LogParser> open_dcgm_dmon(LineReader lines, std::size_t ahead,
                                          ReadContext& context);

}  // namespace wattbridge
