#pragma once

// The output of `dcgmi dmon` from DCGM 2.0 on, with or without a time before each line.

#include "formats/dmon_rows.hpp"
#include "formats/log_parser.hpp"

namespace wattbridge {

/// `ahead` is the number of lines before the one that `is_dmon_header` accepted.
std::unique_ptr<LogParser> open_dcgm_dmon(LineReader lines, std::size_t ahead,
                                          ReadContext& context);

}  // namespace wattbridge
