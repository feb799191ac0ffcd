#include "signal/cleaner.hpp"

#include <numeric>

#include "signal/mig.hpp"
#include "signal/part_rules.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {

void Cleaner::clean(Samples& rows, ReadReport& report) {
  if (rows.is_clean()) return;
  PartRules().apply(rows, report);
  rebuild_boards(rows, report);
  dropouts_.clean(rows, report);
  rows.set_clean(true);
}

void Cleaner::clean_in_place(Samples& rows, ReadReport& report) {
  if (rows.is_clean()) return;
  if (!rows.has(column::slice)) {
    dropouts_.clean(rows, report);
    return rows.set_clean(true);
  }
  constexpr std::string_view position = "\n";  // No heading holds a line end.
  std::vector<std::size_t> given(rows.size());
  const auto before = rows.add_numbers(position);
  std::iota(before.begin(), before.end(), 0);
  clean(rows, report);
  const auto after = rows.numbers(position);
  for (std::size_t row = 0; row < after.size(); ++row) {
    if (!is_missing(after[row])) given[static_cast<std::size_t>(after[row])] = row;
  }
  rows.remove(position);
  rows = rows.select(given);
}

}  // namespace wattbridge
