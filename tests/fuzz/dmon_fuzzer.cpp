#include "formats/dcgm_dmon.hpp"
#include "formats/dmon_rows.hpp"
#include "fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace wattbridge;
  return fuzz::read_log(fuzz::as_text(data, size), [](LineReader lines, ReadContext& context) {
    if (!is_dmon_header(lines.peek(0).value_or(""))) throw Error("no header");
    return open_dcgm_dmon(std::move(lines), 0, context);
  });
}
