#include "io/signals.hpp"

#include <atomic>
#include <cerrno>
#include <cstdlib>

#include <sys/resource.h>

namespace wattbridge {
namespace {

std::atomic<int> last_signal = 0;
std::atomic<pid_t> forward_target = 0;

void handle(int signal, siginfo_t* info, void* /*context*/) {
  const int saved = errno;
  last_signal = signal;
  const bool typed = info->si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
  if (const pid_t child = forward_target; child > 0 && !typed) kill(child, signal);
  errno = saved;
}

}  // namespace

SignalCatcher::SignalCatcher(std::initializer_list<int> signals) {
  last_signal = 0;
  struct sigaction action{};
  action.sa_sigaction = handle;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal : signals) {
    sigaction(signal, nullptr, &previous_[signal]);
    if (previous_[signal].sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
}

SignalCatcher::~SignalCatcher() {
  forward_target = 0;
  for (const auto& [signal, action] : previous_) sigaction(signal, &action, nullptr);
}

int SignalCatcher::caught() const { return last_signal; }

void SignalCatcher::forward_to(pid_t child) {
  const int missed = last_signal;
  forward_target = child;
  if (child > 0 && missed != 0) kill(child, missed);
}

void die_by(int signal) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  std::_Exit(128 + signal);
}

}  // namespace wattbridge
