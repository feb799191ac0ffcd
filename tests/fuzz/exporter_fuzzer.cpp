#include "formats/exporter_text.hpp"
#include "fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace wattbridge;
  return fuzz::read_log(fuzz::as_text(data, size), [](LineReader lines, ReadContext& context) {
    return open_exporter_text(std::move(lines), 0, context);
  });
}
