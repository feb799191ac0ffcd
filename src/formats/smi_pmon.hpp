#pragma once

#include "formats/log_parser.hpp"

namespace wattbridge {

bool is_pmon_header(std::string_view line);

/// Reads the output of `nvidia-smi pmon`, whose header is the line `ahead`. Each sample of a board
/// gives a row for it, with its processes' sums, and then a row for each process.
std::unique_ptr<LogParser> open_smi_pmon(LineReader lines, std::size_t ahead, ReadContext& context);

}  // namespace wattbridge
