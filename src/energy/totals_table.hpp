#pragma once

#include <optional>
#include <string>
#include <vector>

#include "energy/rollup.hpp"

namespace wattbridge::energy {

struct Factors {
  std::optional<double> price_per_kwh{};
  std::optional<double> carbon_g_per_kwh{};
};

struct TotalsTable {
  std::vector<std::string> columns;
  Samples rows;
};

/// Whether the table has a column of this name whatever it is summed by.
bool is_result_column(std::string_view name);

/// A row for each group, in the order of their keys.
TotalsTable totals_table(const Grouping& grouping, const Totals& totals, const Factors& factors);

/// Sums the rows of such tables by `grouping`, whose columns they must have.
Totals sum_rows(const Grouping& grouping, const Samples& rows);

}  // namespace wattbridge::energy
