#pragma once

#include <deque>
#include <functional>

#include "energy/attribution.hpp"
#include "energy/meter.hpp"

namespace wattbridge::energy {

/// A step of the meter, and what the snapshot that ends it showed. That one describes the step,
/// because counters average over the time before their row.
struct AttributedStep : MeteredStep {
  BoardRegistry::Name board{};
  std::string_view run{};
  Estimate estimate{};
  double limit_w = missing;  ///< Its power limit, or else its TDP.

  /// The step's mean power, divided among the board's shares.
  Split split(bool spread_idle) const;
  /// The energy that these shares of `split` have together.
  Energy energy_of(const Split& split, std::span<const std::size_t> members) const;
};

struct LedgerRules {
  bool splits = true;  ///< Whether anyone will ask whose the energy was.
  bool spread_idle = false;
  /// Energy is wanted as soon as it is known, and the model's figure at every moment.
  bool is_live = false;
};

/// Books one board's energy over time, and to whom it belongs. It takes snapshots in two passes, so
/// that models are called for many at once: `ask` for each, the queue's run, then `add` for each.
class Ledger {
 public:
  using Sink = std::function<void(AttributedStep&)>;

  explicit Ledger(LedgerRules rules) : rules_(rules), meter_(!rules.is_live) {}

  /// Whether a model could change what is booked for the next snapshot.
  bool needs_model(const Snapshot& snapshot) const;
  /// `model` may be null.
  void ask(const Snapshot& snapshot, const Model* model, PredictionQueue& queue,
           ModelFigures& figures);

  /// Passes on the steps that are now settled, and returns what is known of this moment.
  Estimate add(const Snapshot& snapshot, const ModelFigures& figures, double max_step_s,
               const Sink& sink);
  /// Passes on all that is held. Nothing is booked from here to the next snapshot.
  void close(const Sink& sink);

  Meter& meter() { return meter_; }
  const Meter& meter() const { return meter_; }
  const IdleTable& idle() const { return idle_; }
  /// Those of the latest snapshot.
  const std::vector<Owner>& owners() const { return owners_; }
  void restore(const BoardName& board, const Meter::State& meter, IdleTable idle,
               std::vector<Owner> owners);

 private:
  Estimate unobserved(Snapshot after, const RowPrediction& rest) const;
  void pass_on(const Sink& sink);

  LedgerRules rules_;
  Meter meter_;
  IdleTable idle_;
  std::vector<Owner> owners_;
  std::deque<AttributedStep> held_;  ///< One for each step in the meter.
  Aligner::History history_;
  const ModelInfo* aligned_for_ = nullptr;
  std::string_view aligned_run_;
  bool had_power_ = true;
};

}  // namespace wattbridge::energy
