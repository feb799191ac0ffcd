#pragma once

#include <memory>
#include <string>

#include "io/http/client.hpp"
#include "read/input_reader.hpp"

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

/// Opens each input that is an HTTP address: the GPU metrics that the server holds from `since` to
/// `until`, fetched by range queries as the rows are read.
InputReader::Opener prometheus_opener(PrometheusOptions options);

}  // namespace wattbridge
