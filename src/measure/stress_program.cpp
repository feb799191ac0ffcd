#include "measure/stress_program.hpp"

#include <filesystem>

#include "io/subprocess.hpp"

namespace wattbridge {

std::optional<std::string> find_stress_program() {
  constexpr const char* name = "wattbridge-stress";
  if (auto path = find_program(name)) return path;
  std::error_code unknown;
  return find_program(
      std::filesystem::read_symlink("/proc/self/exe", unknown).replace_filename(name));
}

}  // namespace wattbridge
