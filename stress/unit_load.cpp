#include <algorithm>
#include <cmath>
#include <memory>

#include "stress/gpu.hpp"
#include "stress/load.hpp"
#include "stress/unit_kernel.hpp"

namespace wattbridge::stress {
namespace {

/// Two or three milliseconds: long beside a launch, and short beside a power sensor's window.
constexpr int launch_cycles = 4'000'000;

/// The longest region within `bytes`.
Region random_region(Queue& queue, std::size_t bytes) {
  std::size_t words = 1024;
  while (2 * words * sizeof(uint4) <= bytes) {
    words *= 2;
  }
  return {static_cast<uint4*>(queue.allocate_random(words * sizeof(uint4))),
          static_cast<std::uint32_t>(words - 1)};
}

/// Far beyond any L2 cache, if the device has the room.
std::size_t streaming_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "measure free memory");
  return std::min(free / 4, std::size_t{2} << 30U);
}

class Units {
 public:
  Units(const std::vector<Part>& parts, double sm_share) {
    const int sms = device_attribute(cudaDevAttrMultiProcessorCount);
    blocks_ = std::max(1, static_cast<int>(std::lround(sms * sm_share)));
    launch_.cycles = launch_cycles;
    launch_.totals = queue_.store(std::vector<unsigned long long>(2));
    launch_.sink =
        queue_.store(std::vector<std::uint32_t>(static_cast<std::size_t>(blocks_) * unit_threads));
    for (const Part& part : parts) {
      launch_.roles[launch_.role_count++] = {part.workload->id, -1};
      allocate_for(part.workload->id);
    }
    UnitLaunch paced = launch_;
    int role = 0;
    for (const Part& part : parts) {
      paced.roles[role].period = part.intensity < 1 ? period_for(role, part.intensity) : 0;
      ++role;
    }
    launch_ = paced;
  }

  void step() {
    launch_.seed = scramble(launch_.seed);
    check(launch_units(launch_, blocks_, queue_.stream()), "launch the units");
  }

  void wait() const { queue_.wait(); }

 private:
  void allocate_for(Id unit) {
    if (unit == Id::l2) {
      // A quarter, since the large caches are two halves that each keep their own copy.
      const auto bytes = static_cast<std::size_t>(device_attribute(cudaDevAttrL2CacheSize));
      launch_.cached = random_region(queue_, bytes / 4);
    } else if (unit == Id::dram) {
      const std::size_t bytes = streaming_bytes();
      launch_.source = random_region(queue_, bytes);
      launch_.target = random_region(queue_, bytes);
    }
  }

  /// The rounds and warps counted after a few more launches.
  std::vector<unsigned long long> totals_after(int launches) {
    for (int i = 0; i < launches; ++i) {
      step();
    }
    return queue_.fetch(launch_.totals, 2);
  }

  /// Times the role alone and unpaced, and stretches its round to give `intensity` of that rate.
  int period_for(int role, double intensity) {
    launch_.roles[role].period = 0;
    const auto warm = totals_after(30);
    const auto done = totals_after(10);
    launch_.roles[role].period = -1;
    const double rounds =
        static_cast<double>(done[0] - warm[0]) / static_cast<double>(done[1] - warm[1]);
    return static_cast<int>(launch_cycles / std::max(rounds, 1.0) / intensity);
  }

  Queue queue_;
  UnitLaunch launch_{};
  int blocks_ = 1;
};

}  // namespace

Load unit_load(const std::vector<Part>& units, double sm_share) {
  const auto load = std::make_shared<Units>(units, sm_share);
  return {[load] { load->step(); }, [load] { load->wait(); }};
}

}  // namespace wattbridge::stress
