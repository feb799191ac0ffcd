#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace wattbridge {

/// SplitMix64 with its own distributions, because the standard ones differ between libraries and
/// a seed must give the same result everywhere.
class Random {
 public:
  /// Each `stream` of one seed is an independent sequence.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0);

  std::uint64_t next();
  /// In [0, 1).
  double uniform();
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  /// In [0, bound), for a bound above 0.
  std::size_t below(std::size_t bound) { return next() % bound; }
  double normal();
  /// 0 to count - 1 in a random order.
  std::vector<std::size_t> permutation(std::size_t count);

 private:
  std::uint64_t state_;
};

}  // namespace wattbridge
