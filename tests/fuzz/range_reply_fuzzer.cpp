#include "fuzz.hpp"
#include "read/repeat_filter.hpp"
#include "read/scrape_grid.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace wattbridge;
  ReadContext context;
  RangeReply reply = parse_range_reply(fuzz::as_text(data, size), "fuzzed reply");
  for (const auto& [key, board] : series_by_board(reply, context.options)) {
    put_on_grid(board, {.step_ms = size % 2 == 0 ? 0 : 30'000});
  }
  const Samples rows = range_reply_rows(reply, false, "fuzzed reply", context);
  fuzz::check_ranges(RepeatFilter().fresh_rows(rows, context.report));
  ++fuzz::accepted_inputs;
  return 0;
} catch (const wattbridge::Error&) {
  return 0;
}
