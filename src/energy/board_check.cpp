#include "energy/board_check.hpp"

#include <cmath>
#include <utility>

#include <fmt/core.h>

namespace wattbridge::energy {
namespace {

// Boards overshoot for a moment, and cannot hold a limit that is set very low.
constexpr double most_of_rating = 2;
constexpr double least_of_rating = 0.005;
constexpr double least_mean_w = 0.5;
// The boards of one query are stamped this much closer together than the queries are.
constexpr double burst_ratio = 8;

}  // namespace

bool BoardCheck::mend(Moment& moment) {
  Snapshot& snapshot = moment.snapshot;
  if (board_ != snapshot.board) board_ = snapshot.board;
  ++moments_;
  if (moment.readings > 1) ++contradictions_;
  observe_pace(snapshot);
  rated_w_ = std::fmax(snapshot.limit_w, snapshot.tdp_w);
  if (is_missing(snapshot.power_w)) return false;
  ++readings_;
  if (!(snapshot.power_w > most_of_rating * rated_w_ ||
        snapshot.power_w < least_of_rating * rated_w_)) {
    last_w_ = snapshot.power_w;
    return false;
  }
  ++impossible_;
  impossible_w_ = std::exchange(snapshot.power_w, last_w_);
  return true;
}

void BoardCheck::observe_pace(const Snapshot& snapshot) {
  const double step_s = snapshot.time_s - std::exchange(last_s_, snapshot.time_s);
  if (step_s > burst_ratio * std::exchange(last_step_s_, step_s)) {
    if (std::exchange(last_burst_, burst_) == burst_) rows_in_like_bursts_ += burst_;
    burst_ = 0;
  }
  ++burst_;
}

void BoardCheck::observe(const MeteredStep& step) {
  ++steps_;
  if (step.incident == Incident::reset) ++resets_;
  if (step.energy.counter_j > 0) counted_ += step.energy;
}

void BoardCheck::conclude() const {
  if (!board_) return;
  const std::string board = board_->description();
  const bool is_unnamed = board_->uuid.empty() && board_->device.empty();
  if ((board_->uuid.empty() && (board_->host.empty() || is_unnamed) &&
       10 * contradictions_ > moments_) ||
      (is_unnamed && 3 * rows_in_like_bursts_ >= moments_)) {
    throw Error(
        fmt::format("the rows of {} look like those of several boards, which no column tells apart",
                    board),
        "Name the column that does, as with --column device=HEADING or --column host=HEADING, or "
        "log the "
        "index too.\n  If one board was read faster than its clock ticks, pass --column timestamp= "
        "and --interval");
  }
  if (3 * impossible_ > readings_) {
    throw Error(fmt::format("{} reads {:g} W, but its power limit or TDP is {:g} W", board,
                            impossible_w_, rated_w_),
                "If the column is not in watts, pass --unit power_w=UNIT. If the part is another, "
                "pass --gpu");
  }
  // With no power to check it against, a counter must at least look like one in joules.
  const bool is_erratic = resets_ >= 2 && 5 * resets_ > steps_;
  const bool crawls =
      counted_.counter_j < std::fmax(least_of_rating * rated_w_, least_mean_w) * counted_.seconds;
  if (readings_ == 0 && (is_erratic || crawls)) {
    throw Error(
        fmt::format("the energy counter of {} {}, and there is no power to use instead", board,
                    crawls ? "rises too slowly for a GPU" : "keeps falling or leaping"),
        "It must be a running total. If it is not in joules, pass --unit energy_j=UNIT, or leave "
        "it out with --column energy_j=");
  }
}

}  // namespace wattbridge::energy
