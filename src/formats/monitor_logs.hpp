#pragma once

// What monitors write in layouts of their own: Telegraf, MSI Afterburner and `nvidia-smi -l`.

#include "formats/record_log.hpp"

namespace wattbridge {

struct MonitorFormat {
  std::string_view name;
  RecordReader reader;
};

/// The format that `line` shows, with a reader that starts at the top of the log.
std::optional<MonitorFormat> find_monitor_format(std::string_view line, ReadContext& context);

/// Throws if `line` shows the output of a known tool that is not read, and says what to run.
void refuse_known_output(std::string_view line, const std::string& name);

}  // namespace wattbridge
