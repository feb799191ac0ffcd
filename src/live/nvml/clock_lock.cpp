#include "live/nvml/clock_lock.hpp"

#include <fmt/core.h>

#include "wattbridge/error.hpp"

namespace wattbridge::nvml {
namespace {

/// Its input ends only when this process does. On any orderly way out it is killed before that.
std::unique_ptr<Subprocess> start_watchdog(const std::string& uuid) {
  if (!find_program("nvidia-smi")) {
    throw Error(
        "nvidia-smi is not on the PATH, and it must free the clock if this process is killed",
        "Add it to the PATH, or leave the clocks alone");
  }
  constexpr const char* script =
      R"(trap '' HUP INT TERM; read -r _; exec nvidia-smi -i "$0" --reset-gpu-clocks >/dev/null 2>&1)";
  return std::make_unique<Subprocess>(
      SubprocessOptions{.command = {"/bin/sh", "-c", script, uuid}});
}

}  // namespace

ClockLock::~ClockLock() {
  if (mhz_ != 0) board_.library().unlock_clocks(board_.handle());
}

void ClockLock::set(unsigned mhz) {
  if (mhz == mhz_) return;
  const unsigned top = board_.hardware().max_clock_mhz;
  if (top != 0 && mhz > top) {
    throw Error(fmt::format("the clock of device {} goes up to {} MHz, not {}",
                            board_.device().index, top, mhz));
  }
  if (!watchdog_) watchdog_ = start_watchdog(board_.device().uuid);
  const Library& api = board_.library();
  const Status status =
      mhz == 0 ? api.unlock_clocks(board_.handle()) : api.lock_clocks(board_.handle(), mhz, mhz);
  if (status != success) {
    throw Error(fmt::format("cannot {} the clock of device {}: {}", mhz == 0 ? "free" : "lock",
                            board_.device().index, api.describe(status)),
                mhz == 0
                    ? "Run: sudo nvidia-smi --reset-gpu-clocks"
                    : "That takes root, and Volta or later. A model at one clock needs neither");
  }
  mhz_ = mhz;
}

}  // namespace wattbridge::nvml
