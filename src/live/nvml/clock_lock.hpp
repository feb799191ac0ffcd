#pragma once

#include <memory>

#include "io/subprocess.hpp"
#include "live/nvml/board.hpp"

namespace wattbridge::nvml {

/// Holds a board's SM clock, and frees it again when this goes away. Should the process be killed
/// or crash instead, a small watchdog process frees it through nvidia-smi.
class ClockLock {
 public:
  explicit ClockLock(NvmlDevice board) : board_(std::move(board)) {}
  ~ClockLock();
  ClockLock(const ClockLock&) = delete;
  ClockLock& operator=(const ClockLock&) = delete;

  /// 0 frees the clock. Throws if the driver refuses.
  void set(unsigned mhz);

 private:
  NvmlDevice board_;
  unsigned mhz_ = 0;
  std::unique_ptr<Subprocess> watchdog_;
};

}  // namespace wattbridge::nvml
