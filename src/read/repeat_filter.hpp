#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/boards.hpp"
#include "formats/range_reply.hpp"

namespace wattbridge {

/// For each board, when the point at each evaluation time was scraped.
using ScrapeTimes = std::map<std::string, std::map<double, double>>;

/// From the reply to `timestamp(METRIC)`. Values that can be no such time are left out.
ScrapeTimes read_scrape_times(const RangeReply& reply, const ReadOptions& options);

/// Drops the points of range queries that only repeat an earlier one. Prometheus answers with the
/// latest scrape of up to five minutes ago, and an exporter with the latest that it collected.
class RepeatFilter {
 public:
  /// `rows` are by time and board. A board's rows go if nothing in them changed, unless they come
  /// from a new scrape and have no energy counter to show that they are stale.
  Samples fresh_rows(const Samples& rows, const ScrapeTimes& times, ReadReport& report);

 private:
  struct Last {
    std::string content;
    double scraped = missing;
  };

  BoardRegistry registry_;
  std::map<std::string, Last> boards_;
};

}  // namespace wattbridge
