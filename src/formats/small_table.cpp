#include "formats/small_table.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "formats/csv.hpp"
#include "formats/log_parser.hpp"
#include "formats/number_text.hpp"

namespace wattbridge {
namespace {

std::vector<std::string> cells_of(CellSplitter& splitter) {
  std::vector<std::string> cells;
  for (const std::string_view cell : splitter.cells())
    cells.emplace_back(without_formula_guard(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

struct SmallHeader {
  std::size_t line = 0;  ///< From 1, and 0 if there is none.
  char delimiter = ',';
  std::vector<std::string> cells{};
};

/// The first row with the best score, cut at the separator that gives it the most cells.
SmallHeader find_small_header(LineReader& lines, const SmallTable::HeaderScore& score) {
  SmallHeader header;
  std::pair<int, std::size_t> best;
  for (std::size_t ahead = 0; ahead < preview_lines && lines.peek(ahead); ++ahead) {
    for (const char candidate : {',', ';', '\t', '|'}) {
      CellSplitter splitter(candidate);
      if (!splitter.split(*lines.peek(ahead))) continue;
      std::vector<std::string> cells = cells_of(splitter);
      const std::pair merit(cells.size() < 2 ? 0 : score(cells), cells.size());
      if (merit.first == 0 || merit <= best ||
          (merit.first == best.first && ahead + 1 != header.line))
        continue;
      best = merit;
      header = {ahead + 1, candidate, std::move(cells)};
    }
  }
  return header;
}

}  // namespace

SmallTable::SmallTable(const std::string& path, const HeaderScore& score,
                       std::string_view example) {
  LineReader lines(path);
  name = lines.name();
  auto [header_line, delimiter, header] = find_small_header(lines, score);
  headings = std::move(header);
  if (header_line == 0) {
    throw Error(name + ": no row is a header of the right kind",
                fmt::format("Start the table with one like {}", example));
  }
  CellSplitter splitter(delimiter);
  for (std::string_view line; lines.next(line);) {
    if (lines.line_number() <= header_line) continue;
    if (line.starts_with('#') && !starts_with_failed_formula(line)) continue;
    if (!splitter.split(line))
      throw lines.error("a quote opens and never closes", "Keep each row on one line");
    std::vector<std::string> cells = cells_of(splitter);
    if (cells.empty() || std::ranges::equal(cells, headings, {}, name_key, name_key)) continue;
    if (cells.size() > headings.size()) {
      throw lines.error(fmt::format("the row has {}, but the header has {}",
                                    count_of(cells.size(), "cell"), headings.size()),
                        "Put cells that hold the separator in quotes");
    }
    if (const auto failed = std::ranges::find_if(cells, starts_with_failed_formula);
        failed != cells.end()) {
      throw lines.error(in_quotes(*failed) + " is a spreadsheet's error",
                        "Mend the formula, and save the table again");
    }
    if (rows.size() == max_rows)
      throw lines.error("the table has more than " + count_of(max_rows, "row"));
    cells.resize(headings.size());
    rows.push_back({lines.line_number(), std::move(cells)});
  }
  if (rows.empty()) throw Error(name + ": the table has no rows", "Add some below its header");
}

Error SmallTable::error(const Row& row, std::string_view cause, std::string_view cure) const {
  return Error(fmt::format("{}:{}: {}", name, row.line, cause), cure);
}

}  // namespace wattbridge
