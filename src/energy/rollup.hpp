#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "energy/booking.hpp"
#include "energy/grouping.hpp"

namespace wattbridge::energy {

using Totals = std::map<GroupKey, Tally>;

struct RollupOptions {
  /// The model for a snapshot's board, or null. It is asked only when one is needed.
  std::function<const Model*(const Snapshot&)> find_model{};
  bool spread_idle = false;
  /// A longer step between two samples is a gap. By default, five times the board's usual step.
  std::optional<double> max_gap_s{};
};

/// Sums the energy of a stream of snapshots, in memory that grows with the groups alone.
class Rollup {
 public:
  Rollup(Grouping grouping, RollupOptions options);

  /// Each board's snapshots come in time order within a run. Throws if they do not.
  void add(Snapshot snapshot);
  const Totals& finish();

  /// What was assumed, and reasons to trust the totals less.
  std::vector<std::string> notes() const;
  std::vector<std::string> warnings() const;

 private:
  struct Timeline {
    /// The first few snapshots wait here, until the usual step is known.
    std::vector<Snapshot> opening;
    std::deque<double> recent_steps;
    std::optional<Snapshot> last;
    Meter meter;
    IdleTable idle;
  };

  void open(Timeline& timeline);
  void advance(Timeline& timeline, Snapshot snapshot);
  void close(Timeline& timeline);
  void book(const Timeline& timeline, const MeterStep& step, const Snapshot& snapshot);
  void record_faults(const MeterStep& step, const Snapshot& snapshot);
  double max_step_s(const Timeline& timeline) const;
  const Model* model_for(const Snapshot& snapshot) const;

  Grouping grouping_;
  RollupOptions options_;
  std::map<std::string, Timeline> timelines_;
  Totals totals_;

  struct Faults {
    std::size_t untimed = 0;
    std::size_t late = 0;
    std::size_t resets = 0;
    std::size_t bridged = 0;
    std::size_t gaps = 0;
    double gap_s = 0;
    double longest_gap_s = 0;
    std::string longest_gap;
    std::set<std::string> time_shared;
  } faults_;
};

}  // namespace wattbridge::energy
