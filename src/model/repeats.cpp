#include "model/repeats.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

/// So many different rows do not come again in the same order by chance.
constexpr std::size_t fewest_rows_in_a_copy = 6;

void mix_in(std::uint64_t& hash, std::uint64_t value) {
  const auto bytes = std::bit_cast<std::array<char, 16>>(std::array{hash, value});
  hash = std::hash<std::string_view>()({bytes.data(), bytes.size()});
}

}  // namespace

std::vector<std::size_t> first_equal_rows(const Samples& samples) {
  std::vector<std::uint64_t> hashes(samples.size());
  for (const std::string& name : samples.column_names()) {
    const std::span<const double> values = samples.numbers(name);
    for (std::size_t row = 0; row < values.size(); ++row) {
      mix_in(hashes[row], is_missing(values[row]) ? 1 : std::bit_cast<std::uint64_t>(values[row]));
    }
    // Each file is a run of its own, so a copy differs in that.
    const TextColumn* text = name == column::run ? nullptr : samples.text(name);
    for (std::size_t row = 0; text != nullptr && row < samples.size(); ++row) {
      mix_in(hashes[row], text->codes()[row]);
    }
  }
  std::unordered_map<std::uint64_t, std::size_t> seen(samples.size());
  std::vector<std::size_t> first(samples.size());
  for (std::size_t row = 0; row < first.size(); ++row) {
    first[row] = seen.try_emplace(hashes[row], row).first->second;
  }
  return first;
}

std::vector<std::size_t> rows_given_once(const Samples& samples) {
  const std::vector<std::size_t> first = first_equal_rows(samples);
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < first.size();) {
    const std::size_t original = first[row];
    std::size_t length = 0;
    std::size_t different = 0;
    for (; original + length < row && row + length < first.size() &&
           first[row + length] == first[original + length];
         ++length) {
      if (first[original + length] == original + length) ++different;
    }
    const bool repeats_all = different > 1 && original == 0 && length == kept.size();
    if (different >= fewest_rows_in_a_copy || repeats_all) {
      row += length;
    } else {
      for (const std::size_t end = row + std::max<std::size_t>(length, 1); row < end; ++row) {
        kept.push_back(row);
      }
    }
  }
  return kept;
}

}  // namespace wattbridge
