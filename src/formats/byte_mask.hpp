#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace wattbridge {

/// Up to 64 bytes of a line, compared all at once. Finding the ends of cells from the bits saves
/// a branch for each byte, which is most of the cost of reading a log.
class ByteBlock {
 public:
  static constexpr std::size_t size = 64;

  /// The bytes of `line` from `at` on, which must be before its end.
  ByteBlock(std::string_view line, std::size_t at)
      : past_end_(size - std::min(size, line.size() - at)) {
    // The last block reaches back into the one before, so that nothing past the end is read.
    if (line.size() >= size) {
      bytes_ = line.data() + at - past_end_;
    } else {
      padded_.fill(0);
      std::ranges::copy(line, padded_.begin() + past_end_);
      bytes_ = padded_.data();
    }
  }
  ByteBlock(const ByteBlock&) = delete;
  ByteBlock& operator=(const ByteBlock&) = delete;

  /// Bit i is set where the line has a byte i.
  std::uint64_t all() const { return ~std::uint64_t{0} >> past_end_; }

  /// Bit i is set where byte i is `c`.
  std::uint64_t where(char c) const { return compare<true>(c); }
  /// Bit i is set where byte i is more than `c`, as an unsigned number.
  std::uint64_t above(char c) const { return all() & ~compare<false>(c); }

 private:
  /// Where a byte equals `c` or, unless `Exactly`, is less.
  template <bool Exactly>
  std::uint64_t compare(char c) const {
    std::uint64_t bits = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
    for (std::size_t at = 0; at < size; at += 16) {
      const __m128i chunk = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes_ + at));
      const __m128i wanted = _mm_set1_epi8(c);
      const int equal =
          _mm_movemask_epi8(_mm_cmpeq_epi8(Exactly ? chunk : _mm_max_epu8(chunk, wanted), wanted));
      bits |= static_cast<std::uint64_t>(equal) << at;
    }
#else
    for (std::size_t at = 0; at < size; ++at) {
      const int ahead = static_cast<unsigned char>(bytes_[at]) - static_cast<unsigned char>(c);
      bits |= std::uint64_t{Exactly ? ahead == 0 : ahead <= 0} << at;
    }
#endif
    return bits >> past_end_;
  }

  std::size_t past_end_;
  const char* bytes_;
  std::array<char, size> padded_;
};

}  // namespace wattbridge
