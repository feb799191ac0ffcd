#include <charconv>
#include <sstream>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "core/columns.hpp"
#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "formats/csv.hpp"
#include "formats/log_parser.hpp"
#include "formats/plain_number.hpp"
#include "support/logs.hpp"

namespace wattbridge::test {
namespace {

/// With a fixed seed, so that a failure repeats.
template <class Property>
void check(int cases, const Property& property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = cases;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

int below(int limit) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, limit)); }

std::string text_of(std::string_view alphabet, int longest) {
  std::string text(below(longest + 1), ' ');
  for (char& c : text) c = alphabet[below(static_cast<int>(alphabet.size()))];
  return text;
}

/// Hands over a few bytes at a time, and pauses between them as a pipe does.
class Trickle : public ByteSource {
 public:
  Trickle(std::string text, std::size_t step) : source_(text_bytes(std::move(text))), step_(step) {}
  std::size_t read(std::span<char> buffer) override {
    return source_->read(buffer.first(std::min(step_, buffer.size())));
  }
  bool ready(std::chrono::milliseconds patience) override { return patience.count() > 0; }

 private:
  std::unique_ptr<ByteSource> source_;
  std::size_t step_;
};

Samples any_samples() {
  Samples samples(1 + below(6));
  for (const std::string_view name :
       {"timestamp", "power_w", "energy_j", "dram_active", "gpu_temp_c"}) {
    const ColumnSpec& spec = *find_column(name);
    for (double& value : samples.add_numbers(name)) {
      if (name != column::power && below(4) == 0) continue;
      value = std::lerp(spec.min, spec.max, below(1'000'000) / (below(2) == 0 ? 1e6 : 3e12));
      if (name == column::timestamp) value = whole_microseconds(1.7e9 + value / 1000);
    }
  }
  TextColumn& names = samples.add_text(column::workload);
  for (std::size_t row = 0; row < samples.size(); ++row) {
    names.set(row, trim(text_of("ab,;\"'=-# \n7", 6)));
  }
  return samples;
}

TEST(Property, PlainNumbersAreExactlyWhatTheStandardLibraryReads) {
  check(3000, [] {
    const std::string text = text_of("00112233445566778899./:", 16);
    double expected = 0;
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, expected);
    const bool is_plain = result.ec == std::errc() && result.ptr == end && text.size() <= 15;
    double value = 0;
    RC_ASSERT(parse_plain_number(text, '.', 0, value) == is_plain);
    RC_ASSERT(!is_plain || value == expected);
  });
}

TEST(Property, CellsAreThoseOfASimpleSplit) {
  check(300, [] {
    const std::string line = text_of("ab  ,\xC3", 200);
    Cells cells;
    for (const std::string_view cell : split(line, ',')) cells.push_back(trim(cell));
    Cells words = split(line, ' ');
    std::erase(words, "");
    CellSplitter by_comma(',');
    CellSplitter by_space(' ');
    RC_ASSERT(by_comma.split(line) && std::ranges::equal(by_comma.cells(), cells));
    RC_ASSERT(by_space.split(line) && std::ranges::equal(by_space.cells(), words));
  });
}

TEST(Property, AWrittenTableReadsBackExactly) {
  check(100, [] {
    const Samples samples = any_samples();
    const Samples read = samples_of(table_text(samples));
    RC_ASSERT(read.size() == samples.size());
    for (const std::string& name : samples.column_names()) {
      for (std::size_t row = 0; row < samples.size(); ++row) {
        const double value = samples.number_at(name, row);
        const double again = read.number_at(name, row);
        RC_ASSERT(again == value || (is_missing(again) && is_missing(value)));
        RC_ASSERT(std::string(read.text_at(name, row)) == std::string(samples.text_at(name, row)));
      }
    }
  });
}

TEST(Property, WhereTheBytesAreCutChangesNothing) {
  check(60, [] {
    const std::string table = table_text(any_samples());
    std::string saved;
    const int line_end = below(3);
    for (const char c : table)
      saved += c != '\n' ? std::string(1, c) : std::array{"\n", "\r\n", "\r"}[line_end];
    if (below(2) == 0) saved = gzipped(saved);
    ReadContext context;
    const auto parser =
        open_log(LineReader(std::make_unique<Trickle>(saved, 1 + below(40)), "log"), context);
    RC_ASSERT(table_text(collect(*parser)) == table);
  });
}

}  // namespace
}  // namespace wattbridge::test
