// One model of a part, and a small correction for each of its boards: that board's head.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "wattbridge/model.hpp"

namespace wattbridge {

namespace flag {
/// The row's board has no head, so it gets the part's model, with an interval that allows for that.
inline constexpr Flags no_head = 1U << 15U;
}  // namespace flag

/// A board, as the columns `host`, `device` and `device_uuid` name it. Any may be empty.
struct BoardAddress {
  std::string host{};
  std::string device{};
  std::string uuid{};
};

struct HeadSummary {
  BoardAddress board{};
  std::size_t labels = 0;
  /// How much more than the part's model the board drew, over its labels.
  double excess_percent = 0;
};

/// The model that rows of this board get, for calls that take bare columns.
Model model_of_board(const Model& model, const BoardAddress& board);

/// Empty for a model with no heads.
std::vector<HeadSummary> list_heads(const Model& model);

}  // namespace wattbridge
