#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "energy/calendar.hpp"
#include "energy/sacct.hpp"

namespace wattbridge::energy {

/// Which jobs held a host's GPUs at a given time.
class JobSchedule {
 public:
  explicit JobSchedule(std::vector<Job> jobs);

  /// The host's name in the schedule. Throws if the board cannot be placed on a node.
  std::string host_of(const BoardName& board) const;
  /// The time around this moment in which no job starts or ends on the host.
  Period stretch_at(const std::string& host, double time_s);
  /// Gives an owner that names its job the job's fields. Such a job needs no GPUs dealt.
  Owner completed(const Owner& owner);

  /// A board or a slice that the samples name no job for.
  struct Unit {
    std::string device;
    std::string_view profile;
  };
  /// A job's part in a pool: this share of each unit, for want of knowing which it had.
  struct Hand {
    const Job* job = nullptr;  ///< Null for what no job held.
    double share = 0;
    /// How many of the units it may have had.
    double fewest = 0;
    double most = 0;
  };
  struct Pool {
    std::vector<std::size_t> units{};
    std::vector<Hand> hands{};
  };
  /// Puts every unit in one pool, whose shares sum to 1.
  std::vector<Pool> deal(const std::string& host, double time_s, std::span<const Unit> units);

  std::vector<std::string> warnings() const;

 private:
  struct Host {
    std::vector<std::uint32_t> jobs;  ///< By start.
    /// These two are made once samples name the host.
    std::vector<double> latest_ends_s;  ///< Of each job and all that started before it.
    std::vector<double> changes_s;
  };

  std::vector<const Job*> jobs_at(const std::string& host, double time_s);
  void deal_pool(Pool& pool, std::span<const Job* const> jobs, std::string_view profile);

  std::vector<Job> jobs_;
  std::map<std::string, Host, std::less<>> hosts_;
  std::map<std::string_view, const Job*> by_id_;
  std::set<const Job*> named_;
  std::set<const Job*> matched_;
  std::set<const Job*> guessed_;
};

}  // namespace wattbridge::energy
