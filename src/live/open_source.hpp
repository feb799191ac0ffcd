#pragma once

#include <memory>
#include <string>
#include <vector>

#include "live/exporter_source.hpp"
#include "live/source.hpp"

namespace wattbridge {

enum class SourceKind { best, nvml, dcgm, exporter };

struct SourceOptions {
  SourceKind kind = SourceKind::best;
  /// Indices or UUIDs. By default, every device that this process is allocated.
  std::vector<std::string> devices{};
  /// The time that a row will cover.
  Seconds interval{1};
  /// Whether to add a row for each process, where NVML tells their shares.
  bool processes = false;
  /// Giving one makes the exporter the best source.
  std::string exporter_url{};
  /// Without it no exporter is used, since this library does not speak HTTP.
  Fetch fetch{};
};

/// The best source is the first with pipe counters: NVML, then DCGM (with power still from NVML),
/// then an exporter that runs here and refreshes every second. Failing those, it is any that works.
/// Throws, with the cure, if none does.
std::unique_ptr<Source> open_source(const SourceOptions& options = {});

}  // namespace wattbridge
