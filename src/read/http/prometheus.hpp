#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/http/client.hpp"
#include "read/input_reader.hpp"

namespace wattbridge {

struct PrometheusOptions {
  std::optional<double> step_s{};  ///< With none, every scrape is read.
  /// Label matchers that narrow the query, such as `Hostname=~"gpu-.*"`.
  std::string match{};
  /// Prometheus itself gives up on a query after two minutes.
  HttpOptions http = {.timeout_s = 130, .max_bytes = std::size_t{32} << 20U};
  /// The wait before the first retry, which doubles for each.
  double retry_wait_s = 0.5;
};

/// Opens each input that is an HTTP address: the GPU metrics that the server holds from `since` to
/// `until`, fetched as the rows are read.
InputReader::Opener prometheus_opener(PrometheusOptions options);

}  // namespace wattbridge
