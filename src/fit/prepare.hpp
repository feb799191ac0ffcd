#pragma once

#include "model/training_set.hpp"

namespace wattbridge {

/// The checks and preparation that `train`, `adapt`, `suggest` and `encode` share. A timed log is
/// aligned with its power sensor and reduced to windows.
TrainingSet prepare_training_set(const Samples& samples, const Gpu& gpu, const FitOptions& options);

}  // namespace wattbridge
