#pragma once

#include <span>

namespace wattbridge {

/// The share of one's variance that a line through the other explains, over the rows that have
/// both. It is 0 if either is constant there.
double squared_correlation(std::span<const double> a, std::span<const double> b);

}  // namespace wattbridge
