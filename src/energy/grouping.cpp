#include "energy/grouping.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::energy {
namespace {

struct Level {
  std::string_view name;
  std::vector<std::string_view> columns;
};

const Level& find_level(std::string_view name) {
  using namespace column;
  static const std::vector<Level> levels = {
      {host, {host}},
      {gpu, {gpu}},
      {device, {host, gpu, device, device_uuid}},
      {slice, {host, gpu, device, device_uuid, slice, slice_profile}},
      {run, {run}},
      {workload, {workload}},
      {job, {job}},
      {kube_namespace, {kube_namespace}},
      {pod, {kube_namespace, pod}},
      {container, {kube_namespace, pod, container}},
  };
  const auto found = std::ranges::find(levels, name, &Level::name);
  if (found != levels.end()) return *found;
  std::vector<std::string> names;
  names.reserve(levels.size());
  for (const Level& level : levels) names.emplace_back(level.name);
  throw UsageError(fmt::format("energy cannot be summed by {}", in_quotes(name)),
                   "Choose from " + join(names));
}

template <class Record, std::size_t size>
const std::string* find_text(const std::array<TextField<Record>, size>& fields,
                             const Record& record, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &TextField<Record>::column);
  return found == fields.end() ? nullptr : &(record.*found->member);
}

}  // namespace

Grouping::Grouping(std::span<const std::string> levels) {
  for (const std::string& level : levels) {
    for (const std::string_view name : find_level(level).columns) {
      if (std::ranges::find(columns_, name) == columns_.end()) columns_.emplace_back(name);
      splits_boards_ |= std::ranges::count(owner_fields, name, &TextField<Owner>::column) > 0;
    }
  }
  if (splits_boards_) columns_.emplace_back(share_column);
}

GroupKey Grouping::key(const Snapshot& snapshot, const Share& share) const {
  GroupKey key;
  key.reserve(columns_.size());
  bool named = false;
  for (const std::string& name : columns_) {
    if (const std::string* place = find_text(board_fields, snapshot.board, name)) {
      key.push_back(*place);
    } else if (const std::string* owner = find_text(owner_fields, share.owner, name)) {
      key.push_back(*owner);
      named |= !owner->empty() || name == column::slice;
    } else if (name == column::run) {
      key.push_back(snapshot.run);
    } else {
      // A pod that is in no job is unlabelled in a sum by job.
      const bool anonymous = share.kind == ShareKind::tenant && !named;
      key.emplace_back(share_name(anonymous ? ShareKind::unlabelled : share.kind));
    }
  }
  return key;
}

}  // namespace wattbridge::energy
