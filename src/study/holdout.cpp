#include "study/holdout.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "io/hash.hpp"
#include "numeric/random.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

/// The share of `total`, leaving at least one on each side where there are two.
std::size_t test_count(std::size_t total, double share) {
  if (total < 2) return 0;
  const auto wanted = static_cast<std::size_t>(std::lround(share * static_cast<double>(total)));
  return std::clamp<std::size_t>(wanted, 1, total - 1);
}

std::vector<std::string> name_groups(const Samples& samples, const Groups& groups) {
  std::set<std::string_view> programs;
  for (std::size_t row = 0; row < samples.size(); ++row) {
    programs.insert(program_of(samples.text_at(column::workload, row)));
  }
  const bool by_program = programs.size() >= groups.count;
  std::vector<std::string> names;
  names.reserve(samples.size());
  for (std::size_t row = 0; row < samples.size(); ++row) {
    const std::string_view workload = samples.text_at(column::workload, row);
    if (groups.kind == "workload" && !workload.empty()) {
      names.emplace_back(by_program ? program_of(workload) : workload);
    } else {
      names.push_back(fmt::format("{} {}", groups.kind == "workload" ? "unnamed" : groups.kind,
                                  groups.of_row[row] + 1));
    }
  }
  return names;
}

struct GroupedTable {
  std::string kind;
  std::vector<std::string> name_of_row;
  std::set<std::string> labelled_groups;
};

GroupedTable grouped(const Samples& samples) {
  const Groups groups = group_rows(samples);
  GroupedTable table{groups.kind, name_groups(samples, groups), {}};
  for (const std::size_t row : labelled_rows(samples)) {
    table.labelled_groups.insert(table.name_of_row[row]);
  }
  return table;
}

/// Decides the table's groups that no earlier table has, in an order that only the seed and the
/// names set.
void decide(const GroupedTable& table, double test_share, std::uint64_t seed,
            std::map<std::string, bool>& is_test) {
  std::size_t held = 0;
  std::map<std::string, std::string> undecided;
  for (const std::string& name : table.labelled_groups) {
    if (const auto found = is_test.find(name); found == is_test.end()) {
      undecided.emplace(sha256(fmt::format("{} {}", seed, name)), name);
    } else if (found->second) {
      ++held;
    }
  }
  const std::size_t wanted = test_count(table.labelled_groups.size(), test_share);
  for (const auto& [hash, name] : undecided) is_test[name] = held++ < wanted;
}

Holdout cut(const Samples& samples, const GroupedTable& table,
            const std::map<std::string, bool>& is_test) {
  Holdout holdout{.unit = table.kind, .units = table.labelled_groups.size()};
  for (const std::string& name : table.labelled_groups) {
    if (is_test.at(name)) ++holdout.test_units;
  }
  for (std::size_t row = 0; row < samples.size(); ++row) {
    const auto found = is_test.find(table.name_of_row[row]);
    if (found == is_test.end() || !found->second) {
      holdout.pool.push_back(row);
    } else if (!is_missing(samples.number_at(column::power, row))) {
      holdout.test.push_back(row);
    }
  }
  return holdout;
}

}  // namespace

Holdout hold_out_rows(const Samples& samples, double test_share, std::uint64_t seed) {
  const std::vector<std::size_t> labelled = labelled_rows(samples);
  const std::vector<std::size_t> order = Random(seed).permutation(labelled.size());
  Holdout holdout{.unit = "row",
                  .test_units = test_count(labelled.size(), test_share),
                  .units = labelled.size()};
  std::vector<bool> is_test(samples.size(), false);
  for (std::size_t i = 0; i < holdout.test_units; ++i) is_test[labelled[order[i]]] = true;
  for (std::size_t row = 0; row < samples.size(); ++row) {
    (is_test[row] ? holdout.test : holdout.pool).push_back(row);
  }
  return holdout;
}

std::vector<Holdout> hold_out_workloads(std::span<const Samples> tables, double test_share,
                                        std::uint64_t seed) {
  std::vector<GroupedTable> groups;
  for (const Samples& table : tables) groups.push_back(grouped(table));

  // Tables with few groups choose first, or a larger one could take all of theirs to one side.
  std::vector<std::size_t> order(tables.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::size_t i) { return std::pair(groups[i].labelled_groups.size(), i); });
  std::map<std::string, bool> is_test;
  for (const std::size_t i : order) decide(groups[i], test_share, seed, is_test);

  std::vector<Holdout> holdouts;
  holdouts.reserve(tables.size());
  for (std::size_t i = 0; i < tables.size(); ++i) {
    holdouts.push_back(cut(tables[i], groups[i], is_test));
  }
  return holdouts;
}

Samples keep_labels(Samples pool, std::size_t count, std::uint64_t seed) {
  const std::vector<std::size_t> labelled = labelled_rows(pool);
  const std::vector<std::size_t> order = Random(seed).permutation(labelled.size());
  const std::span<double> watts = pool.add_numbers(column::power);
  for (std::size_t i = count; i < order.size(); ++i) watts[labelled[order[i]]] = missing;
  // The energy counter's steps would give the blanked labels back.
  pool.remove(column::energy);
  return pool;
}

std::vector<std::string> group_names(const Samples& samples) {
  return name_groups(samples, group_rows(samples));
}

}  // namespace wattbridge
