#pragma once

#include <map>
#include <span>
#include <vector>

#include "model/groups.hpp"
#include "model/head.hpp"

namespace wattbridge {

/// The boards that a table names, in order of first appearance.
struct BoardRows {
  std::vector<BoardAddress> addresses;
  std::vector<std::vector<std::size_t>> labelled_rows;
  std::size_t nameless_labels = 0;
};

BoardRows find_boards(const Samples& samples);

using RowsByBoard = std::map<std::size_t, std::vector<std::size_t>>;

/// Divides a board's labels into those that tell much the same: by program, or else by position.
class Stretches {
 public:
  explicit Stretches(const Samples& samples);

  /// The same for all rows, unless they name several programs.
  std::size_t program(std::size_t row) const { return programs_.empty() ? 0 : programs_[row]; }
  /// The stretch that `rows[k]` is in, among these rows of one board.
  std::size_t of(std::span<const std::size_t> rows, std::size_t k) const {
    return programs_.empty() ? k * blocks_ / rows.size() : programs_[rows[k]];
  }

  /// The labelled rows of each program. Empty unless the rows name several.
  std::vector<RowsByBoard> programs_of(const BoardRows& boards) const;

 private:
  std::vector<std::size_t> programs_;
  std::size_t blocks_;
};

/// Cleaned rows as `model` gets them when it predicts.
Samples aligned_for(const Model& model, Samples rows);

}  // namespace wattbridge
