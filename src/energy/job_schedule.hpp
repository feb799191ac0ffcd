#pragma once

#include <map>
#include <string>
#include <vector>

#include "energy/sacct.hpp"
#include "energy/snapshot.hpp"

namespace wattbridge::energy {

/// Which jobs held a board at a given time.
class JobSchedule {
 public:
  explicit JobSchedule(std::vector<Job> jobs);

  /// Names the job of each tenant that has none. Jobs that may all have held the board become
  /// tenants that take turns. Throws if the snapshot cannot be placed in time or on a node.
  void label(Snapshot& snapshot);

  std::vector<std::string> warnings() const;

 private:
  struct Entry {
    std::size_t job;
    double latest_end_s;  ///< Of this job and all that started before it.
  };

  std::vector<std::string> jobs_at(const Snapshot& snapshot);

  std::vector<Job> jobs_;
  std::vector<bool> matched_;
  /// By start.
  std::map<std::string, std::vector<Entry>, std::less<>> hosts_;
};

}  // namespace wattbridge::energy
