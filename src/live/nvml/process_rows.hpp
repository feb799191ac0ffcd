#pragma once

#include <chrono>
#include <map>

#include "live/nvml/board.hpp"
#include "live/process_names.hpp"

namespace wattbridge::nvml {

/// Follows the processes of one board, and their shares of its time.
class ProcessRows {
 public:
  static std::vector<std::string> columns();

  /// Appends a row for each process, or none if the driver does not tell their shares.
  /// `gpu_util` is the board's own.
  void append(NvmlDevice& board, double gpu_util, Samples& rows);

 private:
  using Clock = std::chrono::system_clock;

  struct Seen {
    double util = 0;
    ProcessNames names{};
  };

  void refresh(NvmlDevice& board, double gpu_util);

  std::map<unsigned, Seen> processes_;
  Clock::time_point asked_{};
  Clock::time_point sampled_ = Clock::now();  ///< The time of the driver's latest sample.
  double gpu_util_ = 0;
  double unexplained_util_ = 0;
};

}  // namespace wattbridge::nvml
