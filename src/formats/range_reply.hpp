#pragma once

// The JSON that Prometheus gives for a range query, or for a selector with a range.

#include <string>
#include <string_view>
#include <vector>

#include "formats/series.hpp"

namespace wattbridge {

struct RangeSeries {
  std::string name;  ///< Empty after a function such as timestamp().
  Labels labels;
  std::vector<std::pair<double, std::string>> points;
};

struct RangeReply {
  std::vector<RangeSeries> series;
  std::vector<std::string> warnings;
};

/// Throws unless `body` is a whole, successful reply. `origin` starts every error.
RangeReply parse_range_reply(std::string_view body, const std::string& origin);

/// The message of a reply that tells of a failure, or the start of a body that is no such reply.
std::string range_reply_error(std::string_view body);

/// The rows of `reply`, by time and place.
Samples range_reply_rows(const RangeReply& reply, bool only_exported, const std::string& origin,
                         ReadContext& context);

}  // namespace wattbridge
