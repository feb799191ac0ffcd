// JSON, long tables and monitors' logs, with the options of a job that needs only energy.

#include "fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace wattbridge;
  return fuzz::read_log(fuzz::as_text(data, size), [](LineReader lines, ReadContext& context) {
    context.options.needs_counters = false;
    context.options.on_invalid = OnInvalid::as_missing;
    context.options.gpu = "AMD Instinct MI250X";
    return open_log(std::move(lines), context);
  });
}
