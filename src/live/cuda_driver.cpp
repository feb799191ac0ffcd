#include "live/cuda_driver.hpp"

#include <array>

#include <dlfcn.h>
#include <fmt/core.h>

namespace wattbridge {
namespace {

using Uuid = std::array<unsigned char, 16>;
constexpr int cuda_success = 0;
constexpr int cuda_no_device = 100;

template <class... Arguments>
int call(void* library, const char* symbol, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, symbol));
  return function != nullptr ? function(arguments...) : -1;
}

std::string text_of(const Uuid& uuid) {
  std::string text = "GPU";
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", uuid[i]);
  }
  return text;
}

}  // namespace

std::optional<std::vector<std::string>> cuda_device_uuids() {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);  // It cannot be unloaded safely.
  if (library == nullptr) return {};
  std::vector<std::string> uuids;
  const int started = call(library, "cuInit", 0U);
  if (started == cuda_no_device) return uuids;
  int count = 0;
  if (started != cuda_success || call(library, "cuDeviceGetCount", &count) != cuda_success) {
    return {};
  }
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    Uuid uuid{};
    // Not cuDeviceGetUuid_v2, which names the slice.
    if (call(library, "cuDeviceGet", &device, ordinal) != cuda_success ||
        call(library, "cuDeviceGetUuid", &uuid, device) != cuda_success) {
      return {};
    }
    uuids.push_back(text_of(uuid));
  }
  return uuids;
}

}  // namespace wattbridge
