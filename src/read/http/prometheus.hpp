#pragma once

#include <memory>
#include <string>

#include "formats/log_parser.hpp"
#include "io/http/client.hpp"

namespace wattbridge {

struct PrometheusOptions {
  double step_s = 30;  ///< As often as dcgm-exporter collects by default.
  /// Label matchers that narrow the query, such as `Hostname=~"gpu-.*"`.
  std::string match{};
  /// Prometheus itself gives up on a query after two minutes.
  HttpOptions http = {.timeout_s = 130, .max_bytes = std::size_t{32} << 20U};
  /// The wait before the first of three retries, which doubles for each.
  double retry_wait_s = 0.5;
};

/// The GPU metrics that the server at `url` holds from `since` to `until` of the context's options,
/// fetched by range queries as the rows are read. `context` must outlive the parser.
std::unique_ptr<LogParser> open_prometheus(const std::string& url, const PrometheusOptions& options,
                                           ReadContext& context);

}  // namespace wattbridge
