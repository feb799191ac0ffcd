#include "numeric/folds.hpp"

#include <algorithm>

#include "numeric/random.hpp"

namespace wattbridge {

std::vector<Fold> grouped_folds(std::span<const std::size_t> group_of_row, std::size_t most_folds,
                                std::uint64_t seed) {
  if (group_of_row.empty()) return {};
  std::vector<std::size_t> group_rows(std::ranges::max(group_of_row) + 1, 0);
  for (const std::size_t group : group_of_row) ++group_rows[group];
  const auto used_groups = group_rows.size() - std::ranges::count(group_rows, 0);
  const std::size_t count = std::min(most_folds, used_groups);
  if (count < 2) return {};

  std::vector<std::size_t> fold_rows(count, 0);
  std::vector<std::size_t> fold_of_group(group_rows.size());
  for (const std::size_t group : Random(seed).permutation(group_rows.size())) {
    const auto emptiest = std::ranges::min_element(fold_rows);
    *emptiest += group_rows[group];
    fold_of_group[group] = emptiest - fold_rows.begin();
  }

  std::vector<Fold> folds(count);
  for (std::size_t row = 0; row < group_of_row.size(); ++row) {
    for (std::size_t k = 0; k < count; ++k) {
      (k == fold_of_group[group_of_row[row]] ? folds[k].test : folds[k].train).push_back(row);
    }
  }
  return folds;
}

std::vector<std::size_t> some_of(std::size_t count, std::size_t most) {
  std::vector<std::size_t> rows = Random(0).permutation(count);
  rows.resize(std::min(count, most));
  std::ranges::sort(rows);
  return rows;
}

}  // namespace wattbridge
