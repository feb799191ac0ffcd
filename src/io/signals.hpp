#pragma once

#include <csignal>
#include <initializer_list>
#include <map>

#include <sys/types.h>

namespace wattbridge {

/// While one lives, the given signals are noted instead of ending the process. One at a time.
/// A signal that is ignored already, as under nohup, stays ignored.
class SignalCatcher {
 public:
  explicit SignalCatcher(std::initializer_list<int> signals = {SIGINT, SIGTERM, SIGHUP});
  ~SignalCatcher();
  SignalCatcher(const SignalCatcher&) = delete;
  SignalCatcher& operator=(const SignalCatcher&) = delete;

  /// The last signal caught, or 0.
  int caught() const;

  /// Passes signals on to a child in our process group, starting with one that was caught already;
  /// 0 stops that. Those typed at the terminal reach the whole group, and are not sent twice.
  void forward_to(pid_t child);

 private:
  std::map<int, struct sigaction> previous_;
};

/// Ends this process by `signal`, without a core dump, so that our parent sees that cause.
[[noreturn]] void die_by(int signal);

}  // namespace wattbridge
