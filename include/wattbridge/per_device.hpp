#pragma once

#include <span>

#include "wattbridge/fit.hpp"
#include "wattbridge/heads.hpp"

namespace wattbridge {

/// `adapt` on the samples of all boards together, then a head for each board that has labels.
/// Wherever the model predicts `Samples`, each row gets its own board's head. `save_model` writes
/// it as a folder, which `load_model` reads.
///
/// If the only source is such a model of the same part, its model stays as it is. The boards in the
/// samples get new heads, and the others keep theirs.
Fit adapt_per_device(std::span<const Model> sources, const Samples& samples, const Gpu& gpu,
                     const FitOptions& options = {});

}  // namespace wattbridge
