#include <algorithm>
#include <cmath>
#include <iostream>

#include "stress/applications/application.hpp"
#include "stress/applications/host_backend.hpp"
#include "stress/errors.hpp"
#include "stress/load.hpp"
#include "stress/run.hpp"

namespace wattbridge::stress {
namespace {

/// Small enough for the host, and no multiple of any tile.
int check_size(Id id) {
  if (id == Id::convolution) {
    return 1;
  }
  return id == Id::bfs || id == Id::spmv || id == Id::nbody ? 1001 : 77;
}

void compare_with_host(Id id) {
  HostBackend host;
  const Application reference = make_application(host, id, check_size(id));
  const Load load = application_load(id, check_size(id));
  reference.step();
  load.step();
  const std::vector<double> expected = reference.result();
  const std::vector<double> found = load.result();
  double scale = 0;
  for (const double value : expected) {
    scale = std::max(scale, std::abs(value));
  }
  const auto close = [scale](double a, double b) { return std::abs(a - b) <= 1e-4 * scale; };
  if (!std::equal(expected.begin(), expected.end(), found.begin(), found.end(), close)) {
    throw std::runtime_error("the GPU's result differs from the host's");
  }
}

void check_workload(const Workload& workload) {
  if (workload.kind == Kind::application && !uses_cublas(workload.id)) {
    compare_with_host(workload.id);
  }
  Options options;
  options.parts = {{&workload, 0.5}};
  options.duration_s = 0.1;
  run(options, [] {});
}

}  // namespace

bool check_workloads() {
  bool passed = true;
  for (const Workload& workload : workloads()) {
    std::cout << workload.name << ": " << std::flush;
    try {
      check_workload(workload);
      std::cout << "ok\n";
    } catch (const Unsupported& reason) {
      std::cout << "skipped, " << reason.what() << '\n';
    } catch (const std::runtime_error& error) {
      std::cout << "FAILED, " << error.what() << '\n';
      passed = false;
    }
  }
  return passed;
}

}  // namespace wattbridge::stress
