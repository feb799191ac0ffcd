#pragma once

#include <cstdint>
#include <string>

#include "wattbridge/gpu.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge::test {

struct ToyOptions {
  std::size_t rows = 300;
  std::size_t labels = SIZE_MAX;  ///< The rows after these have no power_w.
  std::uint64_t seed = 1;
  double compute_share = 0.45;  ///< Of the TDP, with every SM busy at the top clock.
  double memory_share = 0.3;
};

/// Simulated rows of 20 workloads with sm_active, dram_active and sm_clock_mhz, whose power follows
/// a known formula with 1% noise.
Samples toy_samples(const Gpu& gpu, const ToyOptions& options = {});

/// A table as CSV, for tests of the command line. Its text must need no quoting.
std::string plain_csv(const Samples& samples);

}  // namespace wattbridge::test
