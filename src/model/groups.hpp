#pragma once

#include <string>
#include <vector>

#include "wattbridge/samples.hpp"

namespace wattbridge {

/// Rows that are alike enough to leak into each other, and so are held out together.
struct Groups {
  std::vector<std::size_t> of_row;  ///< Numbered from 0 in order of first appearance.
  std::size_t count = 0;
  std::string kind;  ///< "workload", "run", "time block" or "row block".
};

/// The rows that have a `power_w`.
std::vector<std::size_t> labelled_rows(const Samples& samples);

/// A workload's name up to its last '/'.
std::string_view program_of(std::string_view workload);

/// Groups by program, else by workload, else by run, taking the first that gives two groups or
/// more. Otherwise it cuts the rows into blocks in time order.
Groups group_rows(const Samples& samples);

}  // namespace wattbridge
