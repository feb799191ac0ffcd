#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/destination.hpp"
#include "wattbridge/gpu.hpp"

namespace wattbridge::sim {

struct DatasetOptions {
  std::vector<Gpu> gpus{};  ///< By default the paper's four.
  std::size_t rows = 6000;
  std::uint64_t seed = 0;
};

/// The files that `write_dataset` writes.
std::vector<Destination> dataset_files(const std::string& folder, const DatasetOptions& options);

/// Writes each GPU's sweep as ID.csv, its stress run as calibration/ID.csv and ten minutes of its
/// life as logs/ID.csv, each with ID.json beside it. Returns the paths of the sweeps.
std::vector<std::string> write_dataset(const std::string& folder, const DatasetOptions& options);

}  // namespace wattbridge::sim
