#pragma once

#include <string>
#include <vector>

namespace wattbridge::energy {

/// A Slurm job that held GPUs.
struct Job {
  std::string id{};
  double start_s = 0;
  double end_s = 0;  ///< Infinite while it runs.
  std::vector<std::string> hosts{};
  std::vector<std::string> devices{};  ///< Indices on each host. Empty where they are not known.
};

/// Reads the output of `sacct --parsable2`, which needs JobID, Start, End and NodeList. It leaves
/// out job steps, jobs that never started, and those whose AllocTRES shows no GPU.
std::vector<Job> read_sacct(const std::string& path, double utc_offset_s);

}  // namespace wattbridge::energy
