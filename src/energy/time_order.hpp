// Putting a table that is in memory into the order that a stream needs.
#pragma once

#include "wattbridge/samples.hpp"

namespace wattbridge::energy {

/// The runs merged by time as files are, each in its own order.
std::vector<std::size_t> merged_runs(const Samples& samples);

/// Dated rows by time. Rows that count from the start of their run go by run first. Throws where
/// that would interleave two logs that nothing tells apart.
std::vector<std::size_t> sorted_by_time(const Samples& samples);

}  // namespace wattbridge::energy
