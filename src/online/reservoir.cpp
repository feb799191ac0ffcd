#include "online/reservoir.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace wattbridge::online {
namespace {

// An average of more labels than this would be slow to follow a change.
constexpr double max_weight = 8;
// A gated head needs this many labels, even of a board that only ever does one thing.
constexpr std::size_t fewest_entries = 3;

double distance(const Counters& a, const Counters& b) {
  const auto specs = counter_specs();
  double largest = 0;
  for (std::size_t k = 0; k < specs.size(); ++k) {
    if (!specs[k].is_activity() && specs[k].unit != Unit::megahertz) continue;
    const double scale = specs[k].is_activity() ? specs[k].full_scale : a.values[k];
    const double difference = std::abs(a.values[k] - b.values[k]) / scale;
    if (difference > largest) largest = difference;
  }
  return largest;
}

void move_towards(double& value, double target, double share) {
  if (!is_missing(target)) value = is_missing(value) ? target : std::lerp(value, target, share);
}

}  // namespace

Reservoir::Match Reservoir::match(const Counters& counters) const {
  Match best{.index = 0, .distance = std::numeric_limits<double>::infinity()};
  for (std::size_t k = 0; k < entries_.size(); ++k) {
    const Counters& other = entries_[k].label.counters;
    if (&other == &counters) continue;
    if (const double apart = distance(counters, other); apart < best.distance) best = {k, apart};
  }
  return best;
}

std::optional<Reservoir::Neighbour> Reservoir::nearest(const Counters& counters) const {
  if (entries_.empty()) return {};
  const Match found = match(counters);
  return Neighbour{.label = &entries_[found.index].label, .distance = found.distance};
}

void Reservoir::add(const Label& label) {
  const Match found = match(label.counters);
  Entry fresh{.label = label, .added = ++additions_};
  if (found.distance < same_work && entries_.size() >= fewest_entries) {
    Entry& entry = entries_[found.index];
    entry.weight = std::min(entry.weight + 1, max_weight);
    entry.added = fresh.added;
    move_towards(entry.label.watts, label.watts, 1 / entry.weight);
    for (std::size_t k = 0; k < label.counters.values.size(); ++k) {
      move_towards(entry.label.counters.values[k], label.counters.values[k], 1 / entry.weight);
    }
  } else if (entries_.size() < capacity) {
    entries_.push_back(std::move(fresh));
  } else {
    // Each entry is challenged in turn, and goes if it is more crowded than the newcomer would be.
    const std::size_t challenged = additions_ % capacity;
    const bool crowded = match(entries_[challenged].label.counters).distance < found.distance;
    entries_[crowded ? challenged : found.index] = std::move(fresh);
  }
}

void Reservoir::rescale(double factor, std::uint64_t additions) {
  for (Entry& entry : entries_) {
    if (entry.added > additions) continue;
    entry.label.watts *= factor;
    entry.weight = 1;  // It is now a guess, which the next measurement should outweigh.
  }
}

Samples Reservoir::table() const {
  Samples table(entries_.size());
  const auto watts = table.add_numbers(column::power);
  for (std::size_t row = 0; row < entries_.size(); ++row) {
    const Label& label = entries_[row].label;
    watts[row] = label.watts;
    for (const std::string& name : label.counters.present()) {
      table.add_numbers(name)[row] = label.counters[name];
    }
  }
  return table;
}

}  // namespace wattbridge::online
