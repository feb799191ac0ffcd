#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "formats/range_reply.hpp"
#include "read/http/prometheus.hpp"

namespace wattbridge {

/// Evaluation times, both ends included. Prometheus counts in milliseconds.
struct QueryRange {
  std::int64_t start_ms = 0;
  std::int64_t step_ms = 1;
  std::int64_t points = 1;
};

/// Sends range queries to one server, and tries again after failures that may pass.
class RangeClient {
 public:
  RangeClient(const std::string& url, PrometheusOptions options);

  /// Nothing if the range has several points and is too much for the server or the size limit.
  std::optional<RangeReply> query(const std::string& expression, QueryRange range);

  /// The size of the last reply.
  std::size_t bytes() const { return bytes_; }
  /// The server's address, safe to print.
  const std::string& name() const { return name_; }

 private:
  HttpReply get_with_retries(const std::string& url) const;
  Error refusal(const HttpReply& reply) const;

  std::string endpoint_;
  std::string name_;
  PrometheusOptions options_;
  std::size_t bytes_ = 0;
};

}  // namespace wattbridge
