#pragma once

#include "io/json.hpp"
#include "model/estimator.hpp"

namespace wattbridge {

inline constexpr std::string_view model_format_name = "wattbridge-model";

/// Bounds every stored number, so that no sum or product of them can overflow in prediction.
inline constexpr double largest_stored_number = 1e30;

/// A model file without its `base`. With no `id` given, this is what the id is the hash of.
Json model_content(const ModelInfo& info, const Estimator& estimator, std::string_view id = {});

ModelInfo model_info_from_json(const JsonField& root);

/// An array of exactly `size` numbers, each within `largest_stored_number` of 0.
std::vector<double> stored_numbers(const JsonField& field, std::size_t size);

}  // namespace wattbridge
