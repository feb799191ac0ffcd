#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "wattbridge/error.hpp"

namespace wattbridge {

/// A short table that a person keeps in a spreadsheet, whatever its separator, and without the
/// title above it, its empty rows and its comments.
struct SmallTable {
  static constexpr std::size_t max_rows = 1'000'000;

  struct Row {
    std::size_t line = 0;
    std::vector<std::string> cells{};  ///< One for each heading.
  };
  /// How well cells would serve as the header: 0 for not at all.
  using HeaderScore = std::function<int(const std::vector<std::string>&)>;

  /// `example` shows a header in errors.
  SmallTable(const std::string& path, const HeaderScore& score, std::string_view example);

  Error error(const Row& row, std::string_view cause, std::string_view cure) const;

  std::string name;
  std::vector<std::string> headings;
  std::vector<Row> rows;
};

}  // namespace wattbridge
