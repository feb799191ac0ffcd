#pragma once

// A base is a column of the user's own predictions in watts, which either method can take.

#include <optional>
#include <string>
#include <string_view>

#include "model/training_set.hpp"
#include "wattbridge/what_if.hpp"

namespace wattbridge {

/// The name of the input that holds the base, which is the last. Empty if `model` has none.
std::string_view base_column_of(const Model& model);

/// The inputs of `model` without its base.
std::span<const ModelInput> counters_of(const Model& model);

/// Throws if `model` has a base column and `base` is empty.
void require_base(const Model& model, const BaseFunction& base);

/// Replaces the base column of `changed`, if `model` has one, by what `base` says of those rows.
void ask_base_again(const Model& model, const BaseFunction& base, Samples& changed);

/// Why the values of the column `name` cannot be watts of this GPU, if they cannot.
std::optional<std::string> defect_of_base(const TrainingSet& set, std::string_view name);

/// The usual cause of that, and its cure.
inline constexpr std::string_view descriptor_advice =
    "If the base was fitted on one GPU, fit it without the five descriptors: they were constant "
    "there, so only trees are safe from their values on another GPU";

}  // namespace wattbridge
