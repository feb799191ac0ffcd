#pragma once

#include <cstddef>

#include "wattbridge/samples.hpp"

namespace wattbridge::energy {

/// Checks a board's energy counter against its power readings.
///
/// Readings that are far apart miss what happens between them, and the counter does not. So it is
/// doubted only if nearly all its rises lie to one side of the readings, and so does their sum.
class CounterCheck {
 public:
  /// A counter that goes wrong is found out within this many rises.
  static constexpr std::size_t look_ahead = 32;

  /// One rise, and what the readings say of the same time.
  struct Rise {
    double joules = 0;
    double seconds = 0;
    double least_j = 0;
    double most_j = 0;
    double steps = 0;

    void add(double least_w, double most_w, double step_s);
  };

  void add(const Rise& rise);
  /// Unless the verdict is `due`, it waits for more evidence where a little could mislead.
  bool is_believable(bool due) const;

 private:
  /// Sums in which old rises fade.
  struct Evidence {
    double rises = 0;
    double outliers = 0;
    double counter_j = 0;
    double power_j = 0;

    void add(const Rise& rise, bool is_outlier, double memory);
    bool is_one_sided() const { return outliers >= 0.8 * rises; }
  };

  Evidence too_low_;
  Evidence too_high_;
  std::size_t rises_ = 0;
  bool is_dense_ = false;  ///< Whether the readings are close enough to miss little.
};

}  // namespace wattbridge::energy
