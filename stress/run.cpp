#include "stress/run.hpp"

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

#include "stress/gpu.hpp"
#include "stress/load.hpp"
#include "stress/pacing.hpp"

namespace wattbridge::stress {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct PacedLoad {
  Load load;
  double duty;
};

std::vector<PacedLoad> set_up(const Options& options) {
  std::vector<PacedLoad> loads;
  std::vector<Part> units;
  for (const Part& part : options.parts) {
    const Workload& workload = *part.workload;
    const double duty = options.duty * part.intensity;
    if (workload.kind == Kind::unit) {
      units.push_back(part);
    } else if (workload.kind == Kind::transfer) {
      loads.push_back({transfer_load(workload.id), duty});
    } else {
      const int size = options.size != 0 ? options.size : workload.sizes.front();
      const auto make = uses_cublas(workload.id) ? cublas_load : application_load;
      loads.push_back({make(workload.id, size), duty});
    }
  }
  if (!units.empty()) {
    loads.push_back({unit_load(units, options.sm_share), options.duty});
  }
  return loads;
}

void repeat(const PacedLoad& paced, double duration_s, const std::atomic<bool>& failed) {
  const auto elapsed = [start = Clock::now()] { return Seconds(Clock::now() - start).count(); };
  Pacing pacing(paced.duty);
  while (elapsed() < duration_s && !failed) {
    const double before = elapsed();
    for (int i = 0; i < pacing.batch(); ++i) {
      paced.load.step();
    }
    paced.load.wait();
    const double now = elapsed();
    const double rest = pacing.rest_after(now - before, now);
    std::this_thread::sleep_for(Seconds(std::min(rest, duration_s - now)));
  }
}

}  // namespace

void run(const Options& options, const std::function<void()>& on_ready) {
  const int device = current_device();
  const std::vector<PacedLoad> loads = set_up(options);
  // The first step loads or compiles code, which is no part of the load.
  for (const PacedLoad& paced : loads) {
    paced.load.step();
    paced.load.wait();
  }
  on_ready();
  std::atomic<bool> failed = false;
  std::vector<std::future<void>> threads;
  threads.reserve(loads.size());
  for (const PacedLoad& paced : loads) {
    threads.push_back(std::async(std::launch::async, [&, load = &paced] {
      try {
        check(cudaSetDevice(device), "use the device");
        repeat(*load, options.duration_s, failed);
      } catch (...) {
        failed = true;
        throw;
      }
    }));
  }
  for (auto& thread : threads) {
    thread.get();
  }
}

}  // namespace wattbridge::stress
