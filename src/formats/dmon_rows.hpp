#pragma once

// The syntax of the lines of `dcgmi dmon`, whether they come from a file or from a running process.

#include <span>
#include <string>
#include <vector>

#include "formats/csv.hpp"

namespace wattbridge {

bool is_dmon_header(std::string_view line);

/// Cuts a row into the cells of time, device and slice, then one for each field.
class DmonRowSplitter {
 public:
  enum class Result { row, other_entity, no_entity, wrong_length };
  static constexpr std::size_t first_field = 3;

  /// From a line such as "#Entity   SMACT   POWER".
  explicit DmonRowSplitter(std::string_view header);

  Result split(std::string_view line);
  /// Valid while the line is, and until the next `split`.
  const Cells& cells() const { return cells_; }
  const std::vector<std::string>& names() const { return names_; }
  /// Whether the last line was empty, or the units under a header.
  bool was_filler();

 private:
  bool place(std::span<const std::string_view> values, std::string_view row);
  bool place_by_position(std::span<const std::string_view> values, std::string_view row);

  std::vector<std::string> names_;
  std::vector<std::size_t> starts_;  ///< Of the fields, from the start of the entity.
  bool left_aligned_;                ///< From DCGM 2.4 on, when rows line up with the header.
  std::size_t gpu_name_ = std::string::npos;  ///< The only field whose values hold spaces.
  CellSplitter words_{' '};
  Cells cells_;
  std::string device_;
};

}  // namespace wattbridge
