#pragma once

#include <span>
#include <vector>

#include "energy/attribution.hpp"
#include "energy/meter.hpp"

namespace wattbridge::energy {

std::vector<Owner> owners_of(const Snapshot& snapshot);

/// What a board's energy is divided with.
struct SplitRules {
  const Model* model = nullptr;
  const IdleTable* idle = nullptr;
  bool spread_idle = false;
};

/// One step of a meter, divided among the board's shares.
///
/// The snapshot that ends a step describes it, because counters average over the time before their
/// row. Across a gap nothing does: the owners keep their slices if they are the same as `before`,
/// and otherwise the work is unlabelled.
class Booking {
 public:
  Booking(const MeterStep& step, const Snapshot& snapshot, std::span<const Owner> before,
          const SplitRules& rules);

  std::span<const Share> shares() const { return split_.shares(); }
  /// The part of the step that these shares have together.
  Tally tally(std::span<const std::size_t> members) const;

 private:
  Tally whole_;
  Split split_;
};

}  // namespace wattbridge::energy
