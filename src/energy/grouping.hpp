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
  /// A level, such as "pod", brings the columns that identify it, and any other name is a label
  /// of the tenants. Throws UsageError.
  explicit Grouping(std::span<const std::string> levels);

  const std::vector<std::string>& columns() const { return columns_; }
  /// Whether groups are finer than a board, so that its power has to be split.
  bool splits_boards() const { return splits_boards_; }
  bool names_boards() const { return names_boards_; }

  /// The names that are not the sample table's, which a reader must be told to keep.
  std::vector<std::string> extra_labels() const;

  /// With empty text for the board, which `with_board` fills in.
  GroupKey key(std::string_view run, const Share& share) const;
  GroupKey with_board(GroupKey key, const BoardName& board) const;

 private:
  std::vector<std::string> columns_;
  bool splits_boards_ = false;
  bool names_boards_ = false;
};

}  // namespace wattbridge::energy
