#include "fit/board_rows.hpp"

#include <algorithm>

#include "model/inputs.hpp"
#include "signal/aligner.hpp"

namespace wattbridge {
namespace {

/// Rows with no program name are cut into this many stretches, or the second if they have no time.
constexpr std::size_t time_blocks = 10;
constexpr std::size_t row_blocks = 64;

}  // namespace

BoardRows find_boards(const Samples& samples) {
  BoardRegistry registry;
  const std::vector<std::uint32_t> numbers = registry.identify(samples);
  std::vector<std::size_t> position(registry.size(), SIZE_MAX);
  BoardRows boards;
  for (std::size_t row = 0; row < samples.size(); ++row) {
    const BoardName& name = *registry[numbers[row]];
    const bool is_labelled = !is_missing(samples.number_at(column::power, row));
    if (name.is_anonymous() && name.device.empty()) {
      boards.nameless_labels += is_labelled ? 1 : 0;
      continue;
    }
    if (position[name.id] == SIZE_MAX) {
      position[name.id] = boards.addresses.size();
      boards.addresses.emplace_back();
      boards.labelled_rows.emplace_back();
    }
    // A board that has moved is known by where it was last.
    BoardAddress& address = boards.addresses[position[name.id]];
    if (address.host != name.host || address.device != name.device || address.uuid.empty()) {
      address = address_of(name);
    }
    if (is_labelled) boards.labelled_rows[position[name.id]].push_back(row);
  }
  return boards;
}

Stretches::Stretches(const Samples& samples)
    : blocks_(samples.has(column::timestamp) || samples.has(column::elapsed) ? time_blocks
                                                                             : row_blocks) {
  if (!samples.has(column::workload)) return;
  Groups groups = group_rows(samples);
  if (groups.kind == column::workload) programs_ = std::move(groups.of_row);
}

std::vector<RowsByBoard> Stretches::programs_of(const BoardRows& boards) const {
  if (programs_.empty()) return {};
  std::vector<RowsByBoard> programs(std::ranges::max(programs_) + 1);
  for (std::size_t board = 0; board < boards.labelled_rows.size(); ++board) {
    for (const std::size_t row : boards.labelled_rows[board]) {
      programs[programs_[row]][board].push_back(row);
    }
  }
  return programs;
}

Samples aligned_for(const Model& model, Samples rows) {
  Aligner(model.info().preprocessing, names_of(model.info().inputs)).align(rows);
  return rows;
}

}  // namespace wattbridge
