#pragma once

#include <span>
#include <string>
#include <vector>

#include "wattbridge/model.hpp"

namespace wattbridge {

/// The columns that `predict` writes for a stream with these: its times and identity, then
/// predicted_w, low_w, high_w and flags.
std::vector<std::string> prediction_columns(std::span<const std::string> sample_columns);

/// Adds the last four of those columns to the rows that were predicted. Watts are rounded to mW.
void add_predictions(const Predictions& predictions, Samples& batch);

}  // namespace wattbridge
