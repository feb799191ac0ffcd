#include "fuzz.hpp"
#include "read/repeat_filter.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace wattbridge;
  ReadContext context;
  const RangeReply reply = parse_range_reply(fuzz::as_text(data, size), "fuzzed reply");
  const Samples rows = range_reply_rows(reply, false, "fuzzed reply", context);
  fuzz::check_ranges(
      RepeatFilter().fresh_rows(rows, read_scrape_times(reply, context.options), context.report));
  ++fuzz::accepted_inputs;
  return 0;
} catch (const wattbridge::Error&) {
  return 0;
}
