#pragma once

#include <algorithm>
#include <cstdint>

#include "stress/portable.hpp"

namespace wattbridge::stress {

/// Decides how much work to start at once and how long to rest, to be busy `duty` of the time.
class Pacing {
 public:
  explicit Pacing(double duty) : duty_(duty) {}

  /// Steps to start before waiting for them.
  [[nodiscard]] int batch() const { return batch_; }

  /// Takes the length of the last batch and the time since the first began. Returns the seconds to
  /// rest, which make up for earlier rests that ran over.
  double rest_after(double busy_s, double elapsed_s) {
    if (busy_s < shortest_batch_s) {
      batch_ = std::min(2 * batch_, largest_batch);
    }
    busy_s_ += busy_s;
    // An A100's sensor sees 25 ms of every 100, so a regular rhythm could hide from it.
    const double jitter = 0.5 * busy_s * (1 / duty_ - 1) * random_value<double>(draws_++);
    return std::max(0.0, busy_s_ / duty_ - elapsed_s + jitter);
  }

 private:
  static constexpr double shortest_batch_s = 1.5e-3;
  static constexpr int largest_batch = 1024;

  double duty_;
  double busy_s_ = 0;
  int batch_ = 1;
  std::uint32_t draws_ = 0;
};

}  // namespace wattbridge::stress
