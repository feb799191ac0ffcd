#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "wattbridge/metrics.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge {

struct Evaluation {
  Metrics overall;
  /// Rows with no workload name count in `overall` alone.
  std::map<std::string, Metrics> workloads;
  std::size_t unlabelled_rows = 0;
  std::size_t unpredicted_rows = 0;  ///< Labelled, but with no usable counter.
  bool simulated = false;            ///< Some of the samples come from `wattbridge simulate`.
  std::vector<std::string> warnings;

  std::string report() const;
  std::string json() const;
};

/// Compares predictions with the labels. Throws if no row has both.
Evaluation evaluate(const Model& model, SampleReader& reader);
Evaluation evaluate(const Model& model, const Samples& samples);

}  // namespace wattbridge
