#pragma once

#include <vector>

#include "wattbridge/model.hpp"

namespace wattbridge {

/// Where the watts go, one value per row in each vector. No part is negative, and they sum to the
/// prediction. A row with no prediction is missing in all four.
struct Breakdown {
  std::vector<double> idle_w;  ///< What the board would draw at the same clocks with no work.
  std::vector<double> compute_w;
  std::vector<double> memory_w;
  std::vector<double> transfer_w;  ///< PCIe and NVLink.
};

/// Divides up `model.predict(samples)`. Throws unless the model's method is `physical`.
Breakdown explain(const Model& model, const Samples& samples);

}  // namespace wattbridge
