#pragma once

#include <vector>

#include "fit/board_rows.hpp"

namespace wattbridge {

/// For each board, whether siblings did most of its work too, going by the counters alone. Only
/// then can its power be told from that of its work.
std::vector<bool> shares_work(const Samples& rows, const BoardRows& boards);

}  // namespace wattbridge
