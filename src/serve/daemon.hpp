#pragma once

#include <string>

#include "live/open_source.hpp"
#include "serve/fleet.hpp"
#include "serve/http_server.hpp"

namespace wattbridge::serve {

struct DaemonOptions {
  bool watch = true;  ///< False to read no GPU, and only answer requests.
  SourceKind source = SourceKind::best;
  std::string exporter_url{};         ///< Empty to read the local GPUs.
  std::vector<std::string> labels{};  ///< The exporter's, to serve beside the known ones.
  Address listen{.host = "127.0.0.1", .port = 9410};
  double interval_s = 2;
  double timeout_s = 5;  ///< For one scrape of the exporter.
  FleetOptions fleet{};
};

/// Polls and serves until SIGINT or SIGTERM.
void run_daemon(DaemonOptions options);

}  // namespace wattbridge::serve
