#pragma once

#include <string>
#include <vector>

#include "serve/fleet.hpp"

namespace wattbridge::serve {

/// How the daemon itself is doing.
struct Health {
  bool has_source = true;
  bool source_up = false;
  std::size_t source_failures = 0;
  std::size_t save_failures = 0;
  double last_sample_s = missing;
};

/// Prometheus text in pieces, since a large fleet's page is best not copied into one.
using Page = std::vector<std::string>;

Page metrics_page(const Fleet& fleet, const Health& health, double now_s);

}  // namespace wattbridge::serve
