#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace wattbridge {

/// Row numbers, each in ascending order.
struct Fold {
  std::vector<std::size_t> train;
  std::vector<std::size_t> test;
};

/// Deals the groups, numbered from 0, into at most `most_folds` folds of about equal rows. Each
/// row is tested once, and never with a row of its own group in training. Fewer than two groups
/// give no folds.
std::vector<Fold> grouped_folds(std::span<const std::size_t> group_of_row, std::size_t most_folds,
                                std::uint64_t seed);

/// The numbers below `count` in ascending order, or a fixed random `most` of them.
std::vector<std::size_t> some_of(std::size_t count, std::size_t most);

/// The entries of `values` at `rows`.
template <class Values>
auto take(const Values& values, std::span<const std::size_t> rows) {
  std::vector<typename Values::value_type> taken;
  taken.reserve(rows.size());
  for (const std::size_t row : rows) taken.push_back(values[row]);
  return taken;
}

}  // namespace wattbridge
