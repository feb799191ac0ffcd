#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/subprocess.hpp"

namespace wattbridge {

/// The process that puts a run's load on the GPU, started again whenever it finishes.
class Load {
 public:
  /// With no command there is no load. `ready` is the line that the process prints once it is under
  /// way; if that is empty, it counts as under way at once.
  Load(SubprocessOptions options, std::string ready);
  ~Load();
  Load(const Load&) = delete;
  Load& operator=(const Load&) = delete;

  /// Looks in on the process. It does not wait.
  void update();

  bool is_ready() const { return ready_; }
  /// Its exit status, once it has failed.
  const std::optional<int>& failure() const { return failure_; }
  /// The end of what it printed.
  std::string last_words() const;

 private:
  void read_output();

  SubprocessOptions options_;
  std::string ready_line_;
  bool ready_;
  std::optional<int> failure_;
  std::vector<std::string> tail_;
  std::unique_ptr<Subprocess> process_;
};

}  // namespace wattbridge
