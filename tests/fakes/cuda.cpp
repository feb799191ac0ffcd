// Stands in for libcuda.so.1, as far as naming devices goes.

#include <algorithm>

#include "fakes/simulated_device.hpp"

using wattbridge::fake::cuda_devices;

extern "C" {

int cuInit(unsigned /*flags*/) { return cuda_devices().empty() ? 100 : 0; }

int cuDeviceGetCount(int* count) {
  *count = static_cast<int>(cuda_devices().size());
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceGetUuid(unsigned char* bytes, int device) {
  std::fill_n(bytes, 16, 0);
  bytes[0] = static_cast<unsigned char>(0xf0 + cuda_devices().at(device)->index());
  return 0;
}

}  // extern "C"
