#include "formats/device_columns.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "formats/series.hpp"

namespace wattbridge {
namespace {

constexpr std::string_view separators = " _.-:/#=,";
/// What a GPU's column is called where its heading says nothing else.
constexpr std::string_view bare_heading = "value";

std::string_view stripped(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
  return text.substr(0, text.find_last_not_of(separators) + 1);
}

struct Token {
  std::string_view before;
  std::string_view index;
  std::string_view after;
};

/// Finds "GPU0", "gpu.1" or "GPU [#2]", or the index that ends "gpu_power_3".
std::optional<Token> find_token(std::string_view heading) {
  const std::string lower = lower_case(heading);
  for (std::size_t at = 0; at < lower.size(); ++at) {
    if (!is_digit(lower[at]) || (at > 0 && is_digit(lower[at - 1]))) continue;
    const std::size_t end = std::min(lower.find_first_not_of("0123456789", at), lower.size());
    const std::size_t word_end = lower.substr(0, at).find_last_not_of(" _.-:/#=[") + 1;
    std::size_t word = word_end;
    while (word > 0 && is_letter(lower[word - 1])) --word;
    if (end - at > 2) continue;
    const std::string_view index = heading.substr(at, end - at);
    if (word_index("gpu gpus card cuda nvidia device", lower.substr(word, word_end - word))) {
      return Token{heading.substr(0, word), index,
                   heading.substr(end + (heading.substr(end).starts_with(']') ? 1 : 0))};
    }
    if (end == lower.size() && lower.starts_with("gpu") && lower[at - 1] == '_') {
      return Token{heading.substr(0, at), index, {}};
    }
  }
  return std::nullopt;
}

bool is_watts(std::string_view unit) { return unit_scale(Unit::watts, unit).has_value(); }

/// Sets the rest of `split`, if `text` can be one.
bool take_rest(std::string_view text, DeviceHeading& split) {
  split.is_bare = text.empty();
  // W&B's "gpu.0.gpu" is utilisation, as the name "gpu gpu" is.
  for (const std::string& rest : {"gpu " + std::string(text), std::string(text)}) {
    if (split.is_bare || !match_column(rest, Dialect::table)) continue;
    split.rest = rest;
    return true;
  }
  split.rest = split.is_bare ? bare_heading : fmt::format("power [{}]", name_key(text));
  return split.is_bare || is_watts(text);
}

/// A series as Grafana names it by default: METRIC{gpu="0", Hostname="n1"}.
std::optional<DeviceHeading> split_series(std::string_view heading) {
  const std::size_t open = heading.find('{');
  const auto labels = parse_labels(heading.substr(open + 1, heading.size() - open - 2));
  if (!labels) return std::nullopt;
  std::string_view metric = heading.substr(0, open);
  for (const auto& [name, value] : *labels) {
    if (name == "__name__") metric = value;
  }
  DeviceHeading split = {.rest = std::string(metric.empty() ? bare_heading : metric),
                         .is_bare = metric.empty()};
  const SeriesIdentity identity = identify_series(*labels, false, {});
  for (const std::string_view name : identity_columns) {
    if (!identity[name].empty()) split.identity.emplace(name, identity[name]);
  }
  if (split.identity.empty() || !(split.is_bare || match_column(metric, Dialect::table))) return {};
  return split;
}

bool is_sensor(const ColumnSpec* spec) {
  return spec != nullptr && (spec->name == column::power || spec->name == column::energy);
}

using Splits = std::map<std::size_t, DeviceHeading>;

/// A column that only names its GPU is power if its cells say so, or if the user does.
void settle_bare_columns(Splits& splits, const TableHead& head, const ReadOptions& options) {
  if (is_requested(bare_heading, options)) return;
  // Beside columns that say what they hold, such as "Power GPU 0", it may be anything.
  if (std::ranges::any_of(splits, [](const auto& entry) { return !entry.second.is_bare; })) {
    std::erase_if(splits, [](const auto& entry) { return entry.second.is_bare; });
    return;
  }
  for (auto& [cell, split] : splits) {
    const auto values = head.values(cell);
    const auto number = values.empty() ? std::nullopt : split_number(values[0], unknown_mark);
    if (values.empty() || (number && is_watts(number->unit))) split.rest = column::power;
  }
}

/// Only one heading becomes power, so a GPU that has it under another would be lost.
void require_same_spelling(const Splits& splits, const TableHead& head) {
  std::map<std::map<std::string, std::string>, std::set<std::string>> by_device;
  for (const auto& [cell, split] : splits) {
    if (gives_energy(split.rest)) by_device[split.identity].insert(split.rest);
  }
  for (const auto& [identity, headings] : by_device) {
    if (headings == by_device.begin()->second) continue;
    throw Error(head.place + ": the GPUs' columns of power or energy are not named alike",
                "Give each GPU the same ones, as in gpu0_power_w and gpu1_power_w");
  }
}

/// The cells under each heading. pandas tells those that repeat apart as "power" and "power.1".
std::map<std::string_view, std::vector<std::size_t>> cells_by_heading(const TableHead& head) {
  std::map<std::string_view, std::vector<std::size_t>> cells;
  for (std::size_t cell = 0; cell < head.headings.size(); ++cell) {
    const std::string_view heading = head.headings[cell];
    const auto first = cells.find(heading.substr(0, heading.rfind('.')));
    const bool repeats =
        first != cells.end() && heading == fmt::format("{}.{}", first->first, first->second.size());
    if (!heading.empty()) (repeats ? first->second : cells[heading]).push_back(cell);
  }
  return cells;
}

/// A table is in blocks if its power repeats, and another known column as often.
Splits split_blocks(const TableHead& head, const ReadOptions& options) {
  const auto by_heading = cells_by_heading(head);
  std::size_t blocks = 1;
  bool has_single_power = false;
  for (const auto& [heading, cells] : by_heading) {
    if (!is_sensor(column_of(heading, head.dialect, options))) continue;
    blocks = std::max(blocks, cells.size());
    has_single_power = has_single_power || cells.size() == 1;
  }
  if (blocks == 1) return {};
  Splits splits;
  std::size_t known = 0;
  bool names_boards = false;
  for (const auto& [heading, cells] : by_heading) {
    if (cells.size() != blocks) continue;
    for (std::size_t k = 0; k < blocks; ++k)
      splits[cells[k]] = {.rest = std::string(heading), .block = k};
    const ColumnSpec* spec = column_of(heading, head.dialect, options);
    if (spec == nullptr) continue;
    ++known;
    const auto values = head.values(cells[0]);
    names_boards = names_boards || word_index("host device device_uuid", spec->name) ||
                   (name_key(heading) == "gpu" && !values.empty() && !names_a_gpu(values[0]));
  }
  if (known < 2 || (has_single_power && !names_boards)) return {};
  for (auto& [cell, split] : splits) {
    if (!names_boards) split.identity.emplace(column::device, std::to_string(split.block));
  }
  return splits;
}

Splits split_headings(const TableHead& head, const ReadOptions& options) {
  Splits splits = split_blocks(head, options);
  if (!splits.empty()) return splits;
  bool has_common_energy = false;
  for (std::size_t cell = 0; cell < head.headings.size(); ++cell) {
    const std::string& heading = head.headings[cell];
    if (auto split = split_device_heading(heading)) {
      if (is_requested(heading, options)) return {};
      splits.emplace(cell, std::move(*split));
    } else {
      // Power that the user chose is of the whole table, and must not be given to each GPU.
      if (is_sensor(column_of(heading, head.dialect, options)) && is_requested(heading, options))
        return {};
      has_common_energy = has_common_energy || gives_energy(heading);
    }
  }
  // The number in "GPU 8-pin Power" names no GPU, so unknown words count only if they recur.
  std::map<std::string, int> uses;
  for (const auto& [cell, split] : splits) ++uses[split.rest];
  std::erase_if(splits, [&](const auto& entry) {
    return entry.second.is_unknown && uses[entry.second.rest] == 1;
  });
  settle_bare_columns(splits, head, options);
  const auto has_energy = [](const auto& entry) { return gives_energy(entry.second.rest); };
  return has_common_energy && std::ranges::none_of(splits, has_energy) ? Splits() : splits;
}

void narrow_rows(TableHead& head, DeviceColumns& columns) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& wide : head.rows) {
    const Cells cells(wide.begin(), wide.end());
    for (std::size_t device = 0; device < columns.size() && rows.size() < batch_rows; ++device) {
      const auto row = columns.row_of(device, cells);
      if (!row.empty()) rows.emplace_back(row.begin(), row.end());
    }
  }
  head.rows = std::move(rows);
}

}  // namespace

std::optional<DeviceHeading> split_device_heading(std::string_view heading) {
  if (heading.ends_with('}') && heading.find('{') != npos) return split_series(heading);
  constexpr std::size_t longest_heading = 200;
  const auto token = heading.size() > longest_heading ? std::nullopt : find_token(heading);
  if (!token) return std::nullopt;
  DeviceHeading split = {.identity = {{std::string(column::device), std::string(token->index)}}};
  std::string_view before = stripped(token->before);
  const std::string_view after = stripped(token->after);
  if (!after.empty() && before.empty() && names_a_gpu(after) && take_rest("", split)) {
    split.identity.emplace(column::gpu, after);
    return split;
  }
  if (take_rest(trim(fmt::format("{} {}", before, after)), split)) return split;

  // What comes first may be W&B's "RUN - system/", or a host. It must not be "Limit" or "Max".
  const bool is_run = before.ends_with("system");
  if (is_run) before = stripped(before.substr(0, before.rfind("system")));
  const bool is_host = before.find(' ') == npos && (std::ranges::any_of(before, is_digit) ||
                                                    before.find_first_of("-.") != npos);
  const bool is_place = is_run || is_host;
  if (!is_place || !take_rest(after, split)) {
    // Power under a name of the user's own, for --column to take for all GPUs at once.
    split.rest =
        is_place ? std::string(after) : std::string(trim(fmt::format("{} {}", before, after)));
    split.is_bare = false;
    split.is_unknown = true;
    if (suspected_sensor(split.rest).empty()) return std::nullopt;
  }
  if (is_place && !before.empty())
    split.identity.emplace(is_run ? column::run : column::host, before);
  return split;
}

std::optional<DeviceColumns> DeviceColumns::take_from(TableHead& head, ReadContext& context) {
  const Splits splits = split_headings(head, context.options);
  if (splits.empty()) return std::nullopt;
  require_same_spelling(splits, head);

  std::vector<std::string> headings;
  std::map<std::string, std::size_t> positions;
  const auto position_of = [&](const std::string& heading) {
    const auto [entry, added] = positions.try_emplace(heading, headings.size());
    if (added) headings.push_back(heading);
    return entry->second;
  };
  std::vector<Source> common;
  for (std::size_t cell = 0; cell < head.headings.size(); ++cell) {
    if (splits.contains(cell)) continue;
    // A measurement of no one GPU, such as a total, must not be given to each.
    const auto match = match_column(head.headings[cell], head.dialect);
    if (match && is_measurement(*match->spec)) {
      context.report.add_ignored(head.headings[cell]);
    } else {
      headings.push_back(head.headings[cell]);
      common.push_back({cell});
    }
  }
  DeviceColumns columns;
  std::map<std::pair<std::map<std::string, std::string>, std::size_t>, std::size_t> numbers;
  for (const auto& [cell, split] : splits) {
    const auto [entry, added] = numbers.try_emplace({split.identity, split.block}, numbers.size());
    if (added) columns.devices_.push_back(common);
    const auto source_of = [&, device = entry->second](const std::string& heading) -> Source& {
      const std::size_t position = position_of(heading);
      columns.devices_[device].resize(headings.size());
      return columns.devices_[device][position];
    };
    for (const auto& [name, text] : split.identity) source_of(name).text = text;
    if (source_of(split.rest).cell) {
      throw Error(fmt::format("{}: two columns like {} are of one GPU, or of several hosts",
                              head.place, in_quotes(head.headings[cell])),
                  "Put the host before the GPU in each heading, as in \"node1 GPU 0\"");
    }
    source_of(split.rest) = {.cell = cell, .is_own = true};
    constexpr std::size_t max_sources = 100 * max_columns;
    if (numbers.size() * headings.size() > max_sources) {
      throw Error(head.place + ": the table has too many GPUs and columns", "Split it by host");
    }
  }
  for (auto& sources : columns.devices_) sources.resize(headings.size());

  narrow_rows(head, columns);
  head.headings = std::move(headings);
  context.report.add_routine_remark("made a row for each GPU from the columns that name one");
  return columns;
}

std::span<const std::string_view> DeviceColumns::row_of(std::size_t device,
                                                        std::span<const std::string_view> cells) {
  row_.clear();
  bool has_values = false;
  for (const Source& source : devices_[device]) {
    row_.push_back(source.cell ? cells[*source.cell] : source.text);
    has_values = has_values || (source.is_own && !row_.back().empty());
  }
  if (!has_values) row_.clear();
  return row_;
}

}  // namespace wattbridge
