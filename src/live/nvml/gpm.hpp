#pragma once

#include <memory>

#include "live/nvml/board.hpp"

namespace wattbridge::nvml {

/// The pipe counters of Hopper and later, which are differences between two snapshots.
class GpmCounters {
 public:
  /// Takes the first snapshot. Null if the board has no such counters, or they cannot be read.
  /// The board's library must outlive the result.
  static std::unique_ptr<GpmCounters> open(const NvmlDevice& board,
                                           std::optional<unsigned> slice = {});

  GpmCounters(const Library& library, Handle handle, std::optional<unsigned> slice)
      : library_(&library), handle_(handle), slice_(slice) {}
  ~GpmCounters();
  GpmCounters(const GpmCounters&) = delete;
  GpmCounters& operator=(const GpmCounters&) = delete;

  /// The averages since the last snapshot, which must be more than `counter_period` old.
  DeviceValues read();

  /// Every column that `read` may give, as missing values.
  static DeviceValues blank();

 private:
  Status sample(GpmSample into) const;

  const Library* library_;
  Handle handle_;
  std::optional<unsigned> slice_;  ///< A MIG instance's id, or none for the board.
  GpmRequest request_{.version = gpm_version};
};

}  // namespace wattbridge::nvml
