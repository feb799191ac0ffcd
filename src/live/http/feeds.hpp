#pragma once

#include <functional>
#include <string>

#include "live/open_source.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// Gives the latest rows of every GPU, or throws.
using Feed = std::function<Samples()>;

struct FeedOptions {
  double interval_s = 0;
  double timeout_s = 0;
  std::function<bool()> stop{};  ///< Once true, it cuts a read short.
  std::function<void(const std::string&)> log{};
  std::vector<std::string> labels{};  ///< Further labels of an exporter that tell tenants apart.
};

/// Scrapes a dcgm-exporter at each call. Throws UsageError now if `url` is no HTTP address.
Feed exporter_feed(const std::string& url, const FeedOptions& options);

/// Reads the local GPUs, and each call waits out one interval. Throws now if there are none; after
/// a later fault it opens them again.
Feed local_feed(SourceKind kind, const FeedOptions& options);

}  // namespace wattbridge
