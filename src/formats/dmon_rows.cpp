#include "formats/dmon_rows.hpp"

#include <algorithm>

#include "core/spelling.hpp"
#include "core/text.hpp"

namespace wattbridge {
namespace {

std::string_view spanning(std::string_view first, std::string_view last) {
  return {first.begin(), last.end()};
}

bool is_entity(std::string_view kind, std::string_view id) {
  return is_digit(id[0]) &&
         (kind == "GPU" ||
          word_index("GPU-I GPU-CI vGPU Switch Link CPU Core ConnectX CX SW LINK", kind));
}

std::string_view time_text(std::string_view prefix) {
  const std::size_t first = prefix.find_first_not_of("[ ");
  const std::size_t last = prefix.find_last_not_of("]:|,;- \t");
  return last == npos || first > last ? std::string_view() : prefix.substr(first, last + 1 - first);
}

}  // namespace

bool is_dmon_header(std::string_view line) {
  const std::size_t at = line.find("Entity");
  return at != npos && (line.substr(0, at).ends_with('#') || line.substr(0, at).ends_with("# "));
}

DmonRowSplitter::DmonRowSplitter(std::string_view header)
    : left_aligned_(header.find("#Entity") != npos) {
  header.remove_prefix(header.rfind('#', header.find("Entity")));
  words_.split(header.substr(header.find("Entity")));
  for (const std::string_view name : std::span(words_.cells()).subspan(1)) {
    if (name == "DVNAM") gpu_name_ = names_.size();
    names_.emplace_back(name);
    starts_.push_back(name.data() - header.data());
  }
  cells_.resize(first_field + names_.size());
}

bool DmonRowSplitter::was_filler() {
  const auto starts_units = [](std::string_view word) { return word == "ID" || word == "Id"; };
  return words_.cells().empty() || std::ranges::any_of(words_.cells(), starts_units);
}

DmonRowSplitter::Result DmonRowSplitter::split(std::string_view line) {
  words_.split(line);
  const Cells& words = words_.cells();
  std::size_t entity = 0;
  while (entity + 1 < words.size() && !is_entity(words[entity], words[entity + 1])) ++entity;
  if (entity + 1 >= words.size()) return Result::no_entity;
  const auto values = std::span(words).subspan(entity + 2);
  const bool is_board = words[entity] == "GPU";
  if ((!is_board && words[entity] != "GPU-I") || (!values.empty() && values[0] == "LINK")) {
    return Result::other_entity;
  }
  // An instance's row does not name its GPU, but follows it.
  if (is_board) device_ = words[entity + 1];
  cells_[0] = entity == 0 ? std::string_view() : time_text(spanning(words[0], words[entity - 1]));
  cells_[1] = device_;
  cells_[2] = is_board ? std::string_view() : words[entity + 1];
  const std::string_view row = spanning(words[entity], line);
  return place(values, row) ? Result::row : Result::wrong_length;
}

bool DmonRowSplitter::place(std::span<const std::string_view> values, std::string_view row) {
  const auto fields = std::span(cells_).subspan(first_field);
  const std::size_t name = gpu_name_;
  if (values.size() == fields.size() && (name == npos || !left_aligned_)) {
    std::ranges::copy(values, fields.begin());
    return true;
  }
  if (left_aligned_ && place_by_position(values, row)) return true;
  if (name == npos || values.size() < fields.size()) return false;
  const std::size_t extra = values.size() - fields.size();
  for (std::size_t k = 0; k < fields.size(); ++k) fields[k] = values[k < name ? k : k + extra];
  fields[name] = spanning(values[name], values[name + extra]);
  return true;
}

/// For rows with an empty cell, which DCGM 4 leaves for a field that has no value at all.
bool DmonRowSplitter::place_by_position(std::span<const std::string_view> values,
                                        std::string_view row) {
  const auto fields = std::span(cells_).subspan(first_field);
  if (starts_.empty() || (row.size() < starts_.back() && !row.ends_with(' '))) return false;
  std::ranges::fill(fields, std::string_view());
  for (const std::string_view value : values) {
    const auto start = static_cast<std::size_t>(value.data() - row.data());
    const auto after = std::ranges::upper_bound(starts_, start);
    if (after == starts_.begin()) return false;
    const auto k = static_cast<std::size_t>(after - starts_.begin() - 1);
    if (start != starts_[k] && (k != gpu_name_ || fields[k].empty())) return false;
    fields[k] = start == starts_[k] ? value : spanning(fields[k], value);
  }
  return true;
}

}  // namespace wattbridge
