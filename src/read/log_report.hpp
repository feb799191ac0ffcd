#pragma once

#include <string>
#include <vector>

#include "read/log_summary.hpp"

namespace wattbridge {

/// What to turn on or pass for a better model, in the terms of the tool that wrote the log.
std::vector<std::string> log_advice(const LogSummary& summary);

/// What `inspect` prints for a log, as text or as JSON.
std::string log_report(const LogSummary& summary);
std::string log_report_json(const LogSummary& summary);

}  // namespace wattbridge
