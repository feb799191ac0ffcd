#include "formats/series_table.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"

namespace wattbridge {
namespace {

constexpr ReadReport::Change shared_rows = {
    .verb = "left",
    .noun = "row",
    .rest = "without power, since another pod's row of that device has it",
    .is_routine = true};

// Two servers that scrape one exporter do not do so at quite the same instant.
constexpr double scrapers_tolerance = 0.1;

std::int64_t microseconds(double time) { return is_missing(time) ? -1 : std::llround(time * 1e6); }

bool is_whole_device(std::string_view name) {
  return name == column::power || name == column::energy;
}

bool names_board(const SeriesIdentity& identity) {
  return !identity[column::device].empty() || !identity[column::device_uuid].empty();
}

bool all_agree(std::span<const double> values) {
  double first = missing;
  return std::ranges::all_of(values, [&](double value) {
    if (is_missing(first)) first = value;
    return is_missing(value) || value == first;
  });
}

/// Gives the rows of one device the values that only some of them have.
void share(std::span<double> values, bool first_only) {
  const auto found = std::ranges::find_if_not(values, is_missing);
  if (found == values.end()) return;
  const double value = *found;
  if (first_only) {
    std::ranges::fill(values, missing);
    values.front() = value;
  } else {
    std::ranges::replace_if(values, is_missing, value);
  }
}

}  // namespace

std::size_t SeriesTable::add_identity(SeriesIdentity identity) {
  has_boards_ = has_boards_ || names_board(identity);
  const auto [entry, added] = identity_numbers_.try_emplace(identity, identities_.size());
  if (added) identities_.push_back(std::move(identity));
  return entry->second;
}

void SeriesTable::add_point(std::size_t identity, double time, const Metric& metric,
                            std::string_view cell, ValueReader& values) {
  if (metric.field.column == column::gpu) return;  // It is there for its labels.
  refuse_host_meter(identities_[identity], metric, values);
  const auto [entry, added] =
      row_numbers_.try_emplace({identity, microseconds(time)}, rows_.size());
  if (added) rows_.push_back({identity, time});
  if (rows_.size() > max_scrape_rows) {
    throw values.error(fmt::format("one scrape has more than {}", count_of(max_scrape_rows, "row")),
                       "Split it by host, or by time");
  }
  const std::size_t row = entry->second;
  if (metric.field.is_text()) return add_text(row, metric.field, cell);
  Column& target = columns_[metric.field.column];
  target.values.resize(rows_.size(), missing);
  target.ranks.resize(rows_.size());
  // AMD's exporter gives 0 for what a board or a partition does not measure.
  if (metric.is_amd && cell == "0" &&
      (metric.field.min > 0 || is_whole_device(metric.field.column))) {
    return;
  }
  const double value = values.number(metric.field, cell);
  if (is_missing(value)) return;
  has_old_names_ = has_old_names_ || metric.has_old_name;
  if (metric.is_per_core) {
    cores_[row].first += value;
    ++cores_[row].second;
  } else if (metric.may_be_percent) {
    ratios_[row] = value;
    if (value > 1.5 || value != std::floor(value)) is_percent_ = is_percent_ == true || value > 1.5;
  } else if (is_missing(target.values[row]) || metric.rank < target.ranks[row]) {
    target.values[row] = value;
    target.ranks[row] = metric.rank;
  } else if (metric.rank == target.ranks[row] && is_whole_device(metric.field.column) &&
             identities_[identity][column::device_uuid].empty() &&
             (identities_[identity][column::device].empty() ||
              std::abs(value - target.values[row]) > scrapers_tolerance * value)) {
    throw values.error(
        fmt::format("{} has a second series, and no known label says which GPU it is of",
                    in_quotes(metric.field.heading)),
        "Name the label that tells the boards apart, as in --column device=LABEL or --column "
        "cluster=LABEL");
  }
}

void SeriesTable::refuse_host_meter(const SeriesIdentity& identity, const Metric& metric,
                                    ValueReader& values) {
  if (metric.is_chosen && is_whole_device(metric.field.column) && !names_board(identity))
    host_meter_ = metric.field.heading;
  if (host_meter_.empty() || !has_boards_) return;
  throw values.error(
      in_quotes(host_meter_) +
          " names no GPU, like a server's meter, and would be added to the GPUs beside it",
      "Leave out that --column to sum the GPUs, or give the meter's series alone. If a label does "
      "name its GPU, pass --column device=LABEL");
}

void SeriesTable::add_text(std::size_t row, const Field& field, std::string_view cell) {
  const auto number = split_number(cell, '.');
  // Job 0 stands for none.
  if (!number || (field.column == column::job && number->value() == 0)) return;
  texts_[field.column][row] = fmt::format("{:.0f}", number->value());
}

void SeriesTable::settle_utilisation() {
  const auto found = columns_.find("gpu_util");
  if (found == columns_.end()) return;
  std::vector<double>& values = found->second.values;
  values.resize(rows_.size(), missing);
  // Before 4.9 the name of the ratio could stand for the old field, which is in percent.
  const double factor = is_percent_.value_or(has_old_names_) ? 1 : 100;
  for (const auto& [row, value] : ratios_) {
    if (is_missing(values[row])) values[row] = std::round(value * factor * 1e6) / 1e6;
  }
  // On a partitioned AMD board, only the cores tell each partition's own work.
  for (const auto& [row, cores] : cores_) {
    if (is_missing(values[row]) || !identities_[rows_[row].identity][column::slice].empty()) {
      values[row] = cores.first / cores.second;
    }
  }
}

/// nvidia_gpu_exporter names the part in one series only.
void SeriesTable::name_boards() {
  std::map<std::string_view, std::string_view> names;
  for (const SeriesIdentity& identity : identities_) {
    if (identity[column::gpu].empty() || identity[column::device_uuid].empty()) continue;
    names.emplace(identity[column::device_uuid], identity[column::gpu]);
  }
  for (SeriesIdentity& identity : identities_) {
    const auto found = names.find(identity[column::device_uuid]);
    if (found != names.end() && identity[column::gpu].empty())
      identity[column::gpu] = found->second;
  }
}

/// The partitions of an AMD board become equal slices of the first one's device.
void SeriesTable::mark_partitions() {
  using Partitions = std::multimap<std::string, SeriesIdentity*>;
  std::map<std::pair<std::string, std::string>, Partitions> boards;
  for (SeriesIdentity& identity : identities_) {
    if (!is_digits(identity.partition)) continue;
    const std::string& board = identity.serial.empty() ? identity[column::device] : identity.serial;
    boards[{identity[column::host], board}].emplace(identity.partition, &identity);
  }
  for (const auto& [board, partitions] : boards) {
    std::size_t count = 0;
    for (auto at = partitions.begin(); at != partitions.end(); ++count) {
      at = partitions.upper_bound(at->first);
    }
    if (count == 1 && partitions.begin()->first == "0") continue;
    const SeriesIdentity first = *partitions.begin()->second;
    for (const auto& [partition, identity] : partitions) {
      for (const auto name : {column::device, column::device_uuid}) (*identity)[name] = first[name];
      (*identity)[column::slice] = partition;
      (*identity)[column::slice_profile] = fmt::format("1/{}", count);
    }
  }
}

std::vector<std::size_t> SeriesTable::sorted_rows() const {
  // Shorter texts first, so that device 2 comes before device 10.
  const auto before = [](const std::string& a, const std::string& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  };
  std::vector<std::size_t> by_place(identities_.size());
  std::iota(by_place.begin(), by_place.end(), 0);
  std::ranges::sort(by_place, [&](std::size_t a, std::size_t b) {
    if (identities_[a].cells == identities_[b].cells) return identities_[a] < identities_[b];
    return std::ranges::lexicographical_compare(identities_[a].cells, identities_[b].cells, before);
  });
  std::vector<std::size_t> place(by_place.size());
  for (std::size_t k = 0; k < by_place.size(); ++k) place[by_place[k]] = k;

  std::vector<std::size_t> order(rows_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t row) {
    return std::pair(microseconds(rows_[row].time), place[rows_[row].identity]);
  });
  return order;
}

void SeriesTable::share_between_pods(Samples& samples, const std::vector<std::size_t>& order,
                                     ReadReport& report) const {
  for (std::size_t begin = 0, end = 1; begin < order.size(); begin = end++) {
    const Row& first = rows_[order[begin]];
    while (end < order.size() && microseconds(rows_[order[end]].time) == microseconds(first.time) &&
           identities_[rows_[order[end]].identity].same_place(identities_[first.identity])) {
      ++end;
    }
    if (end - begin == 1) continue;
    const auto cells = [&](std::string_view name) {
      return samples.add_numbers(name).subspan(begin, end - begin);
    };
    // Which of two different readings is the live one shows only over time.
    const bool sensors_agree = std::ranges::all_of(columns_, [&](const auto& entry) {
      return !is_whole_device(entry.first) || all_agree(cells(entry.first));
    });
    if (sensors_agree) report.count(shared_rows, {}, end - begin - 1);
    for (const auto& [name, values] : columns_) {
      if (sensors_agree || !is_whole_device(name)) share(cells(name), is_whole_device(name));
    }
  }
}

Samples SeriesTable::take(ReadReport& report) {
  name_boards();
  mark_partitions();
  settle_utilisation();
  const std::vector<std::size_t> order = sorted_rows();
  Samples samples(order.size());
  if (std::ranges::any_of(rows_, [](const Row& row) { return !is_missing(row.time); })) {
    const auto times = samples.add_numbers(column::timestamp);
    for (std::size_t i = 0; i < order.size(); ++i) times[i] = rows_[order[i]].time;
  }
  for (std::size_t k = 0; k < identity_columns.size(); ++k) {
    const auto is_blank = [&](const SeriesIdentity& entry) { return entry.cells[k].empty(); };
    if (std::ranges::all_of(identities_, is_blank)) continue;
    TextColumn& text = samples.add_text(identity_columns[k]);
    std::vector<std::uint32_t> codes;
    codes.reserve(identities_.size());
    for (const SeriesIdentity& entry : identities_) codes.push_back(text.intern(entry.cells[k]));
    for (std::size_t i = 0; i < order.size(); ++i)
      text.set_code(i, codes[rows_[order[i]].identity]);
  }
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (const auto& [name, text] : identities_[rows_[order[i]].identity].extras) {
      samples.add_text(name).set(i, text);
    }
  }
  for (const auto& [name, cells] : texts_) {
    TextColumn& text = samples.add_text(name);
    for (std::size_t i = 0; i < order.size(); ++i) {
      const auto cell = cells.find(order[i]);
      if (cell != cells.end() && text[i].empty()) text.set(i, cell->second);
    }
  }
  for (auto& [name, source] : columns_) {
    source.values.resize(rows_.size(), missing);
    const auto values = samples.add_numbers(name);
    for (std::size_t i = 0; i < order.size(); ++i) values[i] = source.values[order[i]];
  }
  share_between_pods(samples, order, report);
  is_percent_ = std::exchange(*this, {}).is_percent_;
  return samples;
}

}  // namespace wattbridge
