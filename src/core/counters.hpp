#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/columns.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// The schema's counters, in its order.
std::span<const ColumnSpec> counter_specs();

/// One row's counters.
struct Counters {
  /// One for each of `counter_specs`.
  std::vector<double> values = std::vector<double>(counter_specs().size(), missing);
  /// Inputs of a model that the schema does not know.
  std::vector<std::pair<std::string, double>> extras{};

  /// Missing if there is no such counter.
  double operator[](std::string_view name) const;
  /// The names of those in the schema that have a value.
  std::vector<std::string> present() const;

  /// The busiest unit's activity as a share of its full scale. Missing if no counter shows work.
  double activity() const;
  /// Whether the counters show that nothing runs. Having no counters does not show it.
  bool is_quiet() const;
};

}  // namespace wattbridge
