#pragma once

#include <cstddef>
#include <vector>

#include "wattbridge/samples.hpp"

namespace wattbridge {

/// For each row, the first that has the same readings, time, device and workload: often itself.
std::vector<std::size_t> first_equal_rows(const Samples& samples);

/// The rows that are left once a file or block of rows that was given twice counts once. Readings
/// that are merely equal, as those of a steady load are, all stay.
std::vector<std::size_t> rows_given_once(const Samples& samples);

}  // namespace wattbridge
