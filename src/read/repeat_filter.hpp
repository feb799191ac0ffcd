#pragma once

#include <string>
#include <vector>

#include "core/boards.hpp"
#include "core/read_report.hpp"

namespace wattbridge {

/// Drops the scrapes that only repeat an earlier one. An exporter answers each scrape with the
/// latest that it collected.
class RepeatFilter {
 public:
  /// `rows` are by time and board. A board's rows go if nothing in them changed and they have an
  /// energy counter, which shows that they are stale. An idle GPU may truly not change otherwise.
  Samples fresh_rows(Samples rows, ReadReport& report);

 private:
  BoardRegistry registry_;
  std::vector<std::string> last_;  ///< What each board last said.
};

}  // namespace wattbridge
