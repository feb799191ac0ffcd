#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "energy/ledger.hpp"

namespace wattbridge::energy {

/// The first few of some names in their order, and how many there are.
struct FewNames {
  std::set<std::string> first{};
  std::size_t count = 0;

  void add(std::string name) { add(FewNames{{std::move(name)}, 1}); }
  void add(const FewNames& other);
  /// Such as "a, b and 12 more".
  std::string text() const;
};

/// How often something happened, and to which boards.
struct Occurrences {
  std::size_t count = 0;
  double seconds = 0;
  FewNames boards{};

  void add(const Occurrences& other);
};

/// When a host's boards had samples.
struct HostSpan {
  Period seen = no_time;
  double longest_step_s = 0;
  bool ends_busy = false;

  void add(const HostSpan& other);
};

/// What the steps of some boards cover, and what was wrong with them. Those of boards merge.
struct Findings {
  /// Takes one board: its timeline, each posting's steps, and its timeline again.
  void begin(const timeline::Board& board, const timeline::Timeline& timeline);
  void add(const Ledger& ledger, bool is_dated);
  void end(const timeline::Timeline& timeline, const Period& period);

  void merge(const Findings& other);

  /// Throws if no board's sensor can be believed, which is a fault of the input and not of a board.
  void refuse_if_none_is_healthy() const;
  /// The seconds of `period` for which no board has a figure or a sample.
  double uncovered_s(const Period& period) const;
  /// What was assumed, and reasons to trust the totals less.
  std::vector<std::string> notes() const;
  std::vector<std::string> warnings() const;

  std::size_t boards = 0;
  Energy total{};
  bool dated = false;
  Period span = no_time;
  std::vector<Period> covered{};  ///< Dated, in order, and apart.
  std::map<std::string, HostSpan> hosts{};
  double longest_step_s = 0;
  double between_runs_s = 0;
  double out_of_range_j = 0;

  std::size_t steps = 0;
  std::size_t gaps = 0;
  Period longest_gap{0, 0};
  std::string longest_gap_text{};
  std::map<Incident, Occurrences> incidents{};
  Occurrences impossible{};
  Occurrences frozen_rows{};
  Occurrences clashes{};
  FewNames aliases{};
  FewNames beside_meters{};  ///< Boards whose host has rows that name no GPU.
  FewNames always_zero{};
  std::size_t time_shared = 0;  ///< Boards.
  std::size_t repeated_rows = 0;
  std::size_t untimed_rows = 0;
  std::set<std::string> remarks{};
  std::vector<std::string> routine_remarks{};  ///< Of one call of `meter_boards`.

  bool has_healthy_board = false;
  /// What is wrong with the first board that is not, and what would cure that.
  std::string sickness{};
  std::string cure{};

 private:
  void diagnose(const timeline::Timeline& timeline, const std::string& board);
};

}  // namespace wattbridge::energy
