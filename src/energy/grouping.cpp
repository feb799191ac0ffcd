#include "energy/grouping.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/processes.hpp"
#include "core/text.hpp"
#include "energy/totals_table.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::energy {
namespace {

std::vector<std::string_view> columns_of(std::string_view name) {
  using namespace column;
  if (name == device) return {host, gpu, device, device_uuid};
  if (name == slice) return {host, gpu, device, device_uuid, slice, slice_profile};
  if (name == process) return {host, process};
  if (name == pod) return {kube_namespace, pod};
  if (name == container) return {kube_namespace, pod, container};
  const ColumnSpec* spec = find_column(name);
  if (!name.empty() && !is_result_column(name) && (spec == nullptr || spec->role == Role::identity))
    return {name};
  throw UsageError(
      fmt::format("energy cannot be summed by {}", in_quotes(name)),
      "Choose from host, gpu, device, slice, run, workload, job, namespace, pod and container, or "
      "name a label or a column of text");
}

const BoardField* board_field(std::string_view name) {
  const auto* found = std::ranges::find(board_fields, name, &BoardField::column);
  return found == std::end(board_fields) ? nullptr : found;
}

}  // namespace

Grouping::Grouping(std::span<const std::string> levels) {
  for (const std::string& level : levels) {
    for (const std::string_view name : columns_of(level)) {
      if (!has_column(columns_, name)) columns_.emplace_back(name);
      names_boards_ |= board_field(name) != nullptr;
      splits_boards_ |= board_field(name) == nullptr && name != column::run;
    }
  }
  if (splits_boards_) columns_.emplace_back(share_column);
}

std::vector<std::string> Grouping::extra_labels() const {
  std::vector<std::string> names = columns_;
  std::erase_if(names, [](const auto& name) { return name == share_column || find_column(name); });
  return names;
}

GroupKey Grouping::with_board(GroupKey key, const BoardName& board) const {
  for (std::size_t k = 0; k < key.size(); ++k) {
    if (const BoardField* field = board_field(columns_[k])) key[k] = board.*field->member;
  }
  return key;
}

GroupKey Grouping::key(std::string_view run, const Share& share) const {
  GroupKey key;
  bool named = false;
  for (const std::string& name : columns_) {
    if (name == column::run) {
      key.emplace_back(run);
    } else if (name != share_column) {
      named |= !key.emplace_back(share.owner[name]).empty() || name == column::slice;
    } else {
      // A pod that is in no job is unlabelled in a sum by job.
      const bool anonymous = share.kind == ShareKind::tenant && !named;
      key.emplace_back(share_name(anonymous ? ShareKind::unlabelled : share.kind));
    }
  }
  return key;
}

}  // namespace wattbridge::energy
