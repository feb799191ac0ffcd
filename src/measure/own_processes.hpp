#pragma once

#include <map>
#include <string>

#include "wattbridge/samples.hpp"

namespace wattbridge {

/// Tells the processes of a command that this process starts from their neighbours on a GPU.
class OwnProcesses {
 public:
  /// `before` has the rows from before the command began.
  explicit OwnProcesses(const Samples& before);

  /// Whether the process in this row is the command's: it came later, and is our descendant or in
  /// our Slurm job. One that /proc does not show is taken to be.
  bool owns(const Samples& rows, std::size_t row);
  /// Whether any was taken to be the command's unseen.
  bool has_assumed() const { return has_assumed_; }

 private:
  std::map<std::string, bool, std::less<>> verdicts_;
  bool has_assumed_ = false;
};

}  // namespace wattbridge
