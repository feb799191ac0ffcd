// Decoding, finding the format, and every delimited table.

#include "fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return wattbridge::fuzz::read_log(wattbridge::fuzz::as_text(data, size), wattbridge::open_log);
}
