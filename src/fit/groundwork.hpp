#pragma once

#include "model/training_set.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

struct Groundwork {
  TrainingSet set;
  Preprocessing preprocessing;
};

/// The checks and preparation that `train`, `adapt`, `suggest` and `encode` share.
Groundwork lay_groundwork(const Samples& samples, const Gpu& gpu, const FitOptions& options);

}  // namespace wattbridge
