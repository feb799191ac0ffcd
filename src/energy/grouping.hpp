#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "energy/attribution.hpp"

namespace wattbridge::energy {

inline constexpr std::string_view share_column = "share";

/// The text of a group in each of its grouping's columns.
using GroupKey = std::vector<std::string>;

/// What energy is summed by.
class Grouping {
 public:
  /// Each level, such as "pod", brings the columns that identify it. Throws UsageError.
  explicit Grouping(std::span<const std::string> levels);

  const std::vector<std::string>& columns() const { return columns_; }
  /// Whether groups are finer than a board, so that its power has to be split.
  bool splits_boards() const { return splits_boards_; }

  GroupKey key(const Snapshot& snapshot, const Share& share = {}) const;

 private:
  std::vector<std::string> columns_;
  bool splits_boards_ = false;
};

}  // namespace wattbridge::energy
