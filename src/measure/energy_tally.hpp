#pragma once

#include <string>
#include <vector>

#include "wattbridge/samples.hpp"

namespace wattbridge {

struct DeviceEnergy {
  std::string device;
  double joules = 0;
  double seconds = 0;  ///< The time that `joules` covers.
};

/// Adds up the energy of each board in live rows, whose power is the mean since the row before.
class EnergyTally {
 public:
  /// A device's first row only starts its count.
  void add(const Samples& rows);
  std::vector<DeviceEnergy> totals() const;

 private:
  struct Tally {
    DeviceEnergy total;
    double last_watts = missing;
    double last_time = missing;
    double last_counter = missing;
  };

  std::vector<Tally> tallies_;
};

}  // namespace wattbridge
