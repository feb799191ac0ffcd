#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/groups.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// A table cut once into a training pool and a test set. Row numbers ascend.
struct Holdout {
  std::vector<std::size_t> pool;
  /// Labelled rows only. The unlabelled rows of a held-out group are in neither list.
  std::vector<std::size_t> test;
  std::string unit;  ///< What was held out: "row", or the kind of `Groups`.
  std::size_t test_units = 0;
  std::size_t units = 0;
};

/// Holds out a random share of the labelled rows.
Holdout hold_out_rows(const Samples& samples, double test_share, std::uint64_t seed);

/// Holds out about that share of each table's groups. A workload that is held out in one table is
/// held out in all, so that no fit meets it on another GPU.
std::vector<Holdout> hold_out_workloads(std::span<const Samples> tables, double test_share,
                                        std::uint64_t seed);

/// `pool` with the labels of all but `count` random rows blanked. With one seed, a larger count
/// keeps the labels of a smaller one.
Samples keep_labels(Samples pool, std::size_t count, std::uint64_t seed);

/// The name of each row's group: its program where rows are grouped by that, and so on.
std::vector<std::string> group_names(const Samples& samples);

}  // namespace wattbridge
