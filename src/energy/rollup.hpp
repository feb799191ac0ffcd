#pragma once

#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <set>

#include "energy/grouping.hpp"
#include "energy/job_schedule.hpp"
#include "energy/ledger.hpp"
#include "energy/sequencer.hpp"
#include "predict/model_selector.hpp"

namespace wattbridge::energy {

using Totals = std::map<GroupKey, Energy>;

struct RollupOptions {
  ModelSelector* models = nullptr;
  JobSchedule* jobs = nullptr;
  bool spread_idle = false;
  /// A longer step between two samples is a gap. By default, five times the board's usual step.
  std::optional<double> max_gap_s{};
  /// Only energy from `since_s` up to `until_s` counts, and a step across either is divided.
  double since_s = -std::numeric_limits<double>::infinity();
  double until_s = std::numeric_limits<double>::infinity();
};

/// Sums the energy of a stream of clean rows, in memory that grows with boards and groups alone.
class Rollup {
 public:
  Rollup(Grouping grouping, RollupOptions options);

  /// Throws OutOfOrder.
  void add(const Samples& batch);
  Totals finish();

  /// What was assumed, and reasons to trust the totals less.
  std::vector<std::string> notes() const;
  std::vector<std::string> warnings() const;

 private:
  /// Where the shares of a board go, for as long as they stay the same.
  struct Routes {
    BoardRegistry::Name board{};
    std::string_view run{};
    std::vector<Share> shares{};
    std::map<Energy*, std::vector<std::size_t>> members{};
  };
  struct Account {
    Ledger ledger;
    Routes routes{};
    std::string_view run{};
    bool dated = false;
  };

  void add(std::vector<Moment> moments);
  void advance(Account& account, const Moment& moment, const ModelFigures& figures);
  Ledger::Sink sink_of(Account& account);
  void book(Account& account, AttributedStep& step);
  void route(Routes& routes, const AttributedStep& step, std::span<const Share> shares);
  void record_incident(const AttributedStep& step, bool dated);

  Grouping grouping_;
  RollupOptions options_;
  Sequencer sequencer_;
  PredictionQueue queue_;
  std::deque<Account> accounts_;  ///< By timeline.
  /// By board too where the grouping names it, since its name may be completed later.
  std::map<std::pair<std::uint32_t, GroupKey>, Energy> totals_;
  std::map<std::uint32_t, BoardRegistry::Name> names_;

  struct Count {
    std::size_t steps = 0;
    double seconds = 0;
  };
  std::map<Incident, Count> incidents_;
  Count gaps_;
  double longest_gap_s_ = 0;
  std::string longest_gap_;
  std::set<std::uint32_t> time_shared_;
};

}  // namespace wattbridge::energy
