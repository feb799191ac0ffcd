// Stands in for `nvidia-smi -i UUID --reset-gpu-clocks`.

#include "fakes/simulated_device.hpp"

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  for (auto& device : wattbridge::fake::devices()) {
    if (arguments == std::vector<std::string>{"-i", device.uuid(), "--reset-gpu-clocks"}) {
      device.lock_clock(0);
      return 0;
    }
  }
  return 2;
}
