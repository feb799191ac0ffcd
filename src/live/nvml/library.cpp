#include "live/nvml/library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "wattbridge/error.hpp"

namespace wattbridge::nvml {
namespace {

constexpr const char* library_name = "libnvidia-ml.so.1";

template <class Pointer>
void resolve(void* library, const char* symbol, Pointer& pointer) {
  pointer = reinterpret_cast<Pointer>(dlsym(library, symbol));
}

std::string_view cure_for(Status status) {
  switch (status) {
    case driver_not_loaded:
      return "Run this on a GPU node, or load the kernel module with: sudo modprobe nvidia";
    case version_mismatch:
      return "The driver was upgraded while its kernel module was loaded: reboot the node";
    case no_permission:
      return "This user needs read and write access to /dev/nvidia*";
    default:
      return "Check that nvidia-smi works";
  }
}

}  // namespace

Library::Library() {
  // Never unloaded: it starts threads that outlive nvmlShutdown.
  void* library = dlopen(library_name, RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    throw Error(fmt::format("no NVIDIA driver was found ({})", dlerror()),
                "Run this on a GPU node. In a container, pass the GPUs in: docker run --gpus all");
  }
#define WATTBRIDGE_NVML_RESOLVE(name, symbol, parameters) resolve(library, #symbol, (name).pointer);
  WATTBRIDGE_NVML_FUNCTIONS(WATTBRIDGE_NVML_RESOLVE)
#undef WATTBRIDGE_NVML_RESOLVE
  resolve(library, "nvmlErrorString", error_string_);
  if (const Status status = init(); status != success) {
    throw Error(fmt::format("the NVIDIA driver does not answer: {}", describe(status)),
                cure_for(status));
  }
}

Library::~Library() { shutdown(); }

std::string Library::describe(Status status) const {
  const char* words = error_string_ != nullptr ? error_string_(status) : nullptr;
  return fmt::format("{} (NVML status {})", words != nullptr ? words : "failed", status);
}

std::string Library::version() const {
  std::array<char, text_size + 1> text{};
  return driver_version(text.data(), text_size) == success ? text.data() : "unknown";
}

}  // namespace wattbridge::nvml
