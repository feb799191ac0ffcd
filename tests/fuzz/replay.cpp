// Stands in for libFuzzer's main. Seeds are valid inputs, so each must be accepted.

#include <span>

#include "fuzz.hpp"
#include "io/read_file.hpp"

int main(int argc, char** argv) try {
  const std::span paths(argv + 1, argv + argc);
  for (const char* path : paths) {
    const std::string bytes = wattbridge::read_file(path);
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  }
  return !paths.empty() && wattbridge::fuzz::accepted_inputs == paths.size() ? 0 : 1;
} catch (...) {
  return 1;
}
