#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "online/label.hpp"

namespace wattbridge::online {

/// A bounded set of labels that stay apart from each other, so that a day of one job does not push
/// out an hour of many. Labels that are nearly alike are averaged into one.
class Reservoir {
 public:
  static constexpr std::size_t capacity = 64;
  /// Labels closer than this stand for the same work.
  static constexpr double same_work = 0.05;

  struct Neighbour {
    const Label* label = nullptr;  ///< Valid until the reservoir changes.
    /// The largest difference in any activity, of its full scale, or in a clock, of that clock.
    double distance = 0;
  };

  void add(const Label& label);
  std::optional<Neighbour> nearest(const Counters& counters) const;

  /// How many labels have been added so far, for `rescale`.
  std::uint64_t additions() const { return additions_; }
  /// Multiplies the watts of the labels that stand unchanged since that many additions.
  void rescale(double factor, std::uint64_t additions);

  std::size_t size() const { return entries_.size(); }
  /// A sample table, of the counters that have values and `power_w`.
  Samples table() const;

 private:
  struct Entry {
    Label label;
    double weight = 1;
    std::uint64_t added = 0;
  };
  struct Match {
    std::size_t index;
    double distance;
  };

  Match match(const Counters& counters) const;

  std::vector<Entry> entries_;
  std::uint64_t additions_ = 0;
};

}  // namespace wattbridge::online
