#pragma once

#include <span>
#include <string>
#include <vector>

#include "fit/head_fit.hpp"

namespace wattbridge {

/// A sentence on the boards that draw much more than their siblings for the same work, and one on
/// those that draw much less. Either is left out if there are none.
std::vector<std::string> describe_odd_boards(std::span<const BoardEvidence> boards);

}  // namespace wattbridge
