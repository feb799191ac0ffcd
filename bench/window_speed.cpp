// The time to open and close a window, on this node's GPUs or on the stand-in node.

#include <algorithm>
#include <chrono>
#include <thread>

#include <fmt/core.h>

#include "numeric/statistics.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/measure.hpp"

int main() try {
  using Clock = std::chrono::steady_clock;
  using Microseconds = std::chrono::duration<double, std::micro>;
  const auto time_one = [] {
    const Clock::time_point start = Clock::now();
    wattbridge::measure("bench", {.required = true}).close();
    return Microseconds(Clock::now() - start).count();
  };
  fmt::print("the first window, which opens the driver: {:.0f} ms\n", time_one() / 1000);
  std::vector<double> times(5000);
  std::ranges::generate(times, [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));  // The work between two windows.
    return time_one();
  });
  fmt::print("to open and close a window: median {:.1f} us, 99th percentile {:.1f} us\n",
             wattbridge::quantile(times, 0.5), wattbridge::quantile(times, 0.99));
} catch (const wattbridge::Error& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
