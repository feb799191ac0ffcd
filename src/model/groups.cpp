#include "model/groups.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

constexpr std::size_t fewest_groups = 2;
constexpr std::size_t most_blocks = 10;

template <class KeyOf>
Groups group_by(std::size_t rows, std::string kind, const KeyOf& key_of) {
  std::map<decltype(key_of(0)), std::size_t> numbers;
  Groups groups{.kind = std::move(kind)};
  groups.of_row.reserve(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    groups.of_row.push_back(numbers.try_emplace(key_of(row), numbers.size()).first->second);
  }
  groups.count = numbers.size();
  return groups;
}

Groups group_by_block(const Samples& samples) {
  std::vector<std::size_t> order(samples.size());
  std::iota(order.begin(), order.end(), 0);
  std::string kind = "row block";
  for (const std::string_view name : {column::timestamp, column::elapsed}) {
    const auto times = samples.numbers(name);
    if (times.empty() || std::ranges::any_of(times, is_missing)) continue;
    std::ranges::stable_sort(order, {}, [&](std::size_t row) { return times[row]; });
    kind = "time block";
    break;
  }
  std::vector<std::size_t> blocks(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) blocks[order[i]] = i * most_blocks / order.size();
  return group_by(order.size(), kind, [&](std::size_t row) { return blocks[row]; });
}

}  // namespace

std::vector<std::size_t> labelled_rows(const Samples& samples) {
  const std::span<const double> watts = samples.numbers(column::power);
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < watts.size(); ++row) {
    if (!is_missing(watts[row])) rows.push_back(row);
  }
  return rows;
}

std::string_view program_of(std::string_view workload) {
  return workload.substr(0, workload.rfind('/'));
}

Groups group_rows(const Samples& samples) {
  struct Naming {
    std::string_view column;
    bool by_program;
  };
  for (const Naming naming : {Naming{column::workload, true}, Naming{column::workload, false},
                              Naming{column::run, false}}) {
    const TextColumn* names = samples.text(naming.column);
    if (names == nullptr) continue;
    Groups groups = group_by(samples.size(), std::string(naming.column), [&](std::size_t row) {
      const std::string_view name = (*names)[row];
      return naming.by_program ? program_of(name) : name;
    });
    if (groups.count >= fewest_groups) return groups;
  }
  return group_by_block(samples);
}

}  // namespace wattbridge
