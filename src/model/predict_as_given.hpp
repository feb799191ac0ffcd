#pragma once

#include "wattbridge/model.hpp"

namespace wattbridge {

/// Predicts each row as it is, with no cleaning or alignment. Rows of MIG slices get no figure.
Predictions predict_as_given(const Model& model, const Samples& samples);

}  // namespace wattbridge
