#pragma once

#include <cstdint>
#include <string>

namespace wattbridge {

/// What to know about one prediction: any of the bits in `flag`. More may be added.
using Flags = std::uint32_t;

namespace flag {
/// An input of the model has no value in this row, so the interval is wider.
inline constexpr Flags missing_counter = 1U << 0U;
/// An input is outside the range that the model's labels cover.
inline constexpr Flags out_of_range = 1U << 1U;
/// No prediction: the row has none of the counters that the model needs.
inline constexpr Flags no_counters = 1U << 2U;
/// No prediction: the row is a MIG slice, and a model describes a whole board.
inline constexpr Flags slice = 1U << 3U;
/// The model was fitted with no label from its GPU, so the prediction rests on priors alone.
inline constexpr Flags no_labels = 1U << 4U;
/// The clock was changed for a what-if, but the model has no labels at different clocks.
inline constexpr Flags one_clock = 1U << 5U;
/// A clock under a given power was asked for, and even the lowest is over it.
inline constexpr Flags over_power = 1U << 6U;
}  // namespace flag

/// The names of the bits that are set, separated by ';'.
std::string flag_names(Flags flags);

}  // namespace wattbridge
