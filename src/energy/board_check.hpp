#pragma once

#include "energy/ledger.hpp"
#include "energy/sequencer.hpp"

namespace wattbridge::energy {

/// Checks that a timeline can be of one board, and in watts and joules. A fault that is rare is
/// mended or left to the meter. One that is the rule means that no total would be right.
class BoardCheck {
 public:
  /// Returns whether the power was impossible, in which case the reading before takes its place.
  bool mend(Moment& moment);
  void observe(const MeteredStep& step);
  /// Throws, naming the cause and the cure.
  void conclude() const;

 private:
  void observe_pace(const Snapshot& snapshot);

  BoardRegistry::Name board_;
  double rated_w_ = missing;
  double last_w_ = missing;
  double impossible_w_ = missing;
  std::size_t moments_ = 0;
  std::size_t readings_ = 0;
  std::size_t impossible_ = 0;
  std::size_t contradictions_ = 0;

  // Rows that come in bursts of one length are those of several boards.
  double last_s_ = missing;
  double last_step_s_ = missing;
  std::size_t burst_ = 0;
  std::size_t last_burst_ = 0;
  std::size_t rows_in_like_bursts_ = 0;

  std::size_t steps_ = 0;
  std::size_t resets_ = 0;
  Energy counted_;
};

}  // namespace wattbridge::energy
