#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "energy/board_check.hpp"
#include "energy/summary.hpp"
#include "predict/model_selector.hpp"

namespace wattbridge::energy {

struct RollupOptions {
  ModelSelector* models = nullptr;
  bool spread_idle = false;
  /// A longer step between two samples is a gap. By default, five times the board's usual step.
  std::optional<double> max_gap_s{};
  /// Only the energy within this counts.
  Period period{};
  SummaryRules sums{};
  /// For a bill, where a pause between two files is as much a hole as one within a file.
  bool pauses_are_gaps = false;
  /// These are shown every moment, and every step within the period with its timeline's number.
  std::function<void(const Moment&)> on_moment{};
  std::function<void(std::size_t, const AttributedStep&, const Split*)> on_step{};
};

/// What the steps so far have covered.
struct Coverage {
  Period span{forever, -forever};
  bool dated = false;
  double longest_step_s = 0;
  /// These are summed over boards.
  double gap_s = 0;
  double between_runs_s = 0;
  double systematic_j = 0;
};

/// Sums the energy of a stream of clean rows, in memory that grows with boards and groups alone.
class Rollup {
 public:
  Rollup(Grouping grouping, RollupOptions options);

  /// Throws OutOfOrder.
  void add(const Samples& batch);
  /// Throws if the rows cannot be believed.
  Totals finish();

  const Coverage& coverage() const { return coverage_; }
  bool splits_boards() const { return summary_.grouping().splits_boards(); }
  /// Whether another model could have given other totals.
  bool model_mattered() const { return modelled_j_ > 0 || gaps_ > 0 || splits_boards(); }
  /// What a model did for the totals, to end a sentence about it. Empty if it did nothing.
  std::string_view model_use() const;
  /// What was assumed, and reasons to trust the totals less.
  std::vector<std::string> notes() const;
  std::vector<std::string> warnings() const;

 private:
  struct Account {
    std::size_t timeline = 0;
    Ledger ledger;
    BoardCheck check{};
    bool dated = false;
    BoardRegistry::Name rated{};  ///< Whose `tdp_w` this is.
    double tdp_w = missing;
  };

  void add(std::span<Moment> moments);
  const Model* prepare(Account& account, Moment& moment);
  void advance_with_lead(Account& account, const Moment& moment, const ModelFigures& figures);
  void advance(Account& account, const Moment& moment, const ModelFigures& figures);
  Ledger::Sink sink_of(Account& account);
  void book(Account& account, AttributedStep& step);
  void take_stock(const AttributedStep& step, bool dated);

  RollupOptions options_;
  Summary summary_;
  Sequencer sequencer_;
  PredictionQueue queue_;
  std::deque<Account> accounts_;  ///< By timeline.

  struct Count {
    std::size_t steps = 0;
    double seconds = 0;
  };
  Coverage coverage_;
  std::map<Incident, Count> incidents_;
  std::size_t gaps_ = 0;
  double longest_gap_s_ = 0;
  std::string longest_gap_;
  std::size_t impossible_readings_ = 0;
  double modelled_j_ = 0;
  double out_of_range_j_ = 0;
  std::set<std::uint32_t> time_shared_;
};

}  // namespace wattbridge::energy
