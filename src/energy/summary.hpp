#pragma once

#include <deque>
#include <functional>
#include <map>

#include "energy/calendar.hpp"
#include "energy/grouping.hpp"
#include "energy/job_schedule.hpp"
#include "energy/ledger.hpp"

namespace wattbridge::energy {

/// The energy of a group, and what else adds up with it.
struct Sum : Energy {
  /// How far the truth may be below and above, for not knowing which GPU a job had.
  double less_j = 0;
  double more_j = 0;
  double cost = 0;
  double co2e_g = 0;
  /// In seconds of a whole board: all that was held, and that of it with no figure, with counters
  /// that show its use, and with none in use.
  double held_s = 0;
  double gap_held_s = 0;
  double observed_s = 0;
  double unused_s = 0;
  double unused_j = 0;

  void add(const Sum& other, double share = 1);
};

struct Group {
  double period_start_s = -forever;
  GroupKey key{};

  auto operator<=>(const Group&) const = default;
};

using Totals = std::map<Group, Sum>;

/// What a kWh costs for some time.
struct Rate {
  Period period{};
  double price = 0;
  double carbon_g = 0;
};

struct SummaryRules {
  /// The period that holds a moment, and the rate then. By default there is one of each.
  std::function<Period(double)> period_at{};
  std::function<Rate(double)> rate_at{};
  JobSchedule* jobs = nullptr;
};

/// Sums attributed steps by group and period. A step across any boundary is divided by time.
class Summary {
 public:
  Summary(Grouping grouping, SummaryRules rules)
      : grouping_(std::move(grouping)), rules_(std::move(rules)) {}

  const Grouping& grouping() const { return grouping_; }
  /// `split` may be null unless the grouping splits boards.
  void add(std::size_t timeline, const AttributedStep& step, const Split* split);
  Totals finish();

 private:
  /// Sums stay apart by board where its name may yet be completed. With jobs they also do by slice
  /// and stretch of time, since GPUs can be dealt only once all of a host's are known.
  struct CellKey {
    std::string host{};
    double stretch_s = 0;
    std::uint32_t board = 0;
    std::string slice{};
    ShareKind kind{};
    bool is_to_deal = false;
    Group group{};

    auto operator<=>(const CellKey&) const = default;
  };
  struct Cell {
    BoardRegistry::Name board{};
    std::string_view run{};
    Share share{};  ///< One of those that went into it.
    Sum sum{};
  };
  using Cells = std::map<CellKey, Cell>;
  /// Where the shares of a board go, for as long as nothing changes.
  struct Routes {
    Rate rate{{0, 0}};
    BoardRegistry::Name board{};
    std::string_view run{};
    std::vector<Share> shares{};
    std::map<Sum*, std::vector<std::size_t>> members{};
  };

  void route(Routes& routes, const AttributedStep& step, std::span<const Share> shares,
             double time_s);
  void deal(std::span<const Cells::value_type* const> cells, Totals& totals) const;

  Grouping grouping_;
  SummaryRules rules_;
  std::deque<Routes> routes_;
  Cells cells_;
};

}  // namespace wattbridge::energy
