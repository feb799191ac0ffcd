#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/time_zone.hpp"

namespace wattbridge::energy {

/// A Slurm job that held GPUs.
struct Job {
  std::string id{};
  double start_s = 0;
  double end_s = 0;  ///< Infinite while it runs.
  std::vector<std::string> hosts{};
  std::vector<std::string> devices{};  ///< Indices on each host. Empty where they are not known.
};

struct SacctFile {
  std::vector<Job> jobs{};
  ZoneUse zone_use{};
};

/// Reads the output of `sacct --parsable2`, which needs JobID, Start, End and NodeList. It leaves
/// out job steps, jobs that never started, and those whose AllocTRES shows no GPU.
SacctFile read_sacct(const std::string& path, std::optional<TimeZone> zone);

}  // namespace wattbridge::energy
