#include "formats/table_header.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/spelling.hpp"
#include "core/text.hpp"
#include "formats/csv.hpp"
#include "formats/device_columns.hpp"
#include "formats/log_parser.hpp"
#include "formats/long_layout.hpp"

namespace wattbridge {
namespace {

constexpr ReadReport::Change title_lines = {
    .verb = "skipped", .noun = "line", .rest = "above the header", .is_routine = true};
constexpr std::array delimiters = {',', ';', '\t', '|', ' '};

Dialect dialect_of(const std::vector<std::string>& headings) {
  std::vector<std::string> names;
  for (const std::string_view heading : headings) {
    if (heading.empty() || !is_letter(heading[0])) continue;
    names.push_back(lower_case(trim(heading.substr(0, heading.find_first_of("([")))));
  }
  const auto has = [&](std::string_view wanted) {
    return std::ranges::any_of(split(wanted, ' '),
                               [&](auto name) { return has_column(names, name); });
  };
  const auto has_start = [&](std::string_view start) {
    return std::ranges::any_of(names,
                               [&](const std::string& name) { return name.starts_with(start); });
  };
  if ((has("deviceid") && (has_start("gpu ") || has_start("average %") || has_start("power.draw") ||
                           has_start("utilization."))) ||
      has("energy.consumed eu.active memory.bandwidth.utilization")) {
    return Dialect::xpu_smi;
  }
  if (has_start("power.draw") || has_start("utilization.") || has_start("clocks.") ||
      has("temperature.gpu memory.used")) {
    return Dialect::nvidia_smi;
  }
  if (has("gpu") && has("pwr gtemp pclk rxpci fb sm") && has("pwr gtemp mclk txpci bar1 enc")) {
    return Dialect::nvidia_smi_dmon;
  }
  if (has("gpu") && has("socket_power gfx_activity umc_activity gfx_0_clk")) {
    return Dialect::amd_smi_metric;
  }
  if (has("gpu") && has("gfx gfx_clock gfx_clk hotspot_temperature")) {
    return Dialect::amd_smi_monitor;
  }
  if (has_start("average graphics package") || has_start("current socket graphics")) {
    return Dialect::rocm_smi;
  }
  return Dialect::table;
}

/// A table may have its measurements in a column for each GPU.
void score_device_columns(HeaderGuess& guess) {
  const bool has_others = guess.known > 0;
  for (std::size_t cell = 0; cell < guess.headings.size(); ++cell) {
    const auto split = split_device_heading(guess.headings[cell]);
    if (!split || (split->is_bare && !has_others)) continue;
    ++guess.known;
    if (!guess.measurement) guess.measurement = cell;
  }
}

/// Or in a row for each value, which these rows or else the headings show.
void score_long_layout(HeaderGuess& guess, const TableHead& head, const ReadOptions& options) {
  const auto layout = find_long_layout(head, options);
  if (!layout || guess.measurement.value_or(layout->value) != layout->value) return;
  guess.known += 2;
  guess.measurement = layout->value;
  guess.is_long = true;
}

HeaderGuess score(std::vector<std::string> headings, char delimiter, const ReadOptions& options) {
  HeaderGuess guess = {delimiter, dialect_of(headings), std::move(headings)};
  for (std::size_t cell = 0; cell < guess.headings.size(); ++cell) {
    const ColumnSpec* spec = column_of(guess.headings[cell], guess.dialect, options);
    if (spec == nullptr && !is_requested(guess.headings[cell], options)) continue;
    ++guess.known;
    if ((spec == nullptr || is_measurement(*spec)) && !guess.measurement) guess.measurement = cell;
  }
  score_device_columns(guess);
  if (!guess.measurement) score_long_layout(guess, {.headings = guess.headings}, options);
  return guess;
}

bool is_number(std::string_view cell) {
  const auto number = split_number(cell, unknown_mark);
  return number && number->unit.size() <= 5;
}

bool is_row_of(const HeaderGuess& header, std::string_view line) {
  CellSplitter splitter(header.delimiter);
  return splitter.split(line) && splitter.cells().size() == header.headings.size() &&
         is_number(splitter.cells()[*header.measurement]);
}

bool is_unit(std::string_view cell) {
  return std::ranges::any_of(
      schema(), [&](const ColumnSpec& spec) { return unit_scale(spec.unit, cell).has_value(); });
}

/// Moves a row such as "s,W,%" into the headings above it.
void take_units_row(LineReader& lines, HeaderGuess& header) {
  auto line = lines.peek(0);
  CellSplitter splitter(header.delimiter);
  if (!line || line->starts_with('#') || !splitter.split(*line) ||
      splitter.cells().size() != header.headings.size())
    return;
  const Cells& cells = splitter.cells();
  std::vector<std::string> headings = header.headings;
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    if (split_number(cells[cell], unknown_mark) && cells[cell] != "0-1") return;
    const auto match = match_column(headings[cell], header.dialect);
    if ((match && match->spec->unit == Unit::text) || !is_unit(cells[cell])) continue;
    const bool bracketed = cells[cell].starts_with('[') || cells[cell].starts_with('(');
    headings[cell] +=
        bracketed ? fmt::format(" {}", cells[cell]) : fmt::format(" [{}]", cells[cell]);
  }
  if (headings == header.headings) return;
  header.headings = std::move(headings);
  lines.next(*line);
}

HeaderGuess given_header(std::string_view first_row, const ReadOptions& options) {
  const auto* const fitting = std::ranges::find_if(delimiters, [&](char delimiter) {
    CellSplitter splitter(delimiter);
    return splitter.split(first_row) && splitter.cells().size() == options.header.size();
  });
  return score(options.header, fitting == delimiters.end() ? ',' : *fitting, options);
}

HeaderGuess guess_from_line(std::string_view line, const ReadOptions& options) {
  if (line.starts_with('#')) line.remove_prefix(1);  // As NumPy writes a header.
  HeaderGuess best;
  for (const char delimiter : delimiters) {
    // Spaces only count where nothing else divides the line, since headings may hold them.
    if (delimiter == ' ' && (best.known > 0 || line.find_first_of(",;|") != line.npos)) break;
    CellSplitter splitter(delimiter);
    if (!splitter.split(line) || (delimiter != ',' && splitter.cells().size() < 2)) continue;
    std::vector<std::string> headings;
    for (const auto cell : splitter.cells()) headings.emplace_back(without_formula_guard(cell));
    HeaderGuess guess = score(std::move(headings), delimiter, options);
    // Prose about power is no header.
    if (delimiter == ' ' && guess.known * 2 <= guess.headings.size() &&
        guess.dialect != Dialect::nvidia_smi_dmon)
      break;
    // Nor is a row whose workload happens to be called "power".
    const std::size_t numbers = std::ranges::count_if(guess.headings, [&](const std::string& cell) {
      return is_number(cell) && !is_requested(cell, options);
    });
    if (guess.known > std::max(best.known, numbers)) best = std::move(guess);
  }
  return best;
}

}  // namespace

HeaderGuess guess_header(LineReader& lines, std::size_t ahead, const ReadOptions& options) {
  HeaderGuess guess = guess_from_line(*lines.peek(ahead), options);
  if (guess.known == 0 || guess.is_long || guess.headings.size() > most_long_columns ||
      (guess.measurement && !is_requested(guess.headings[*guess.measurement], options)))
    return guess;
  TableHead head = {.place = fmt::format("{}:{}", lines.name(), ahead + 1),
                    .headings = guess.headings};
  CellSplitter splitter(guess.delimiter);
  for (std::size_t next = ahead + 1; next <= ahead + preview_lines; ++next) {
    const auto line = lines.peek_briefly(next);
    if (!line) break;
    if (splitter.split(*line) && splitter.cells().size() == head.headings.size())
      head.rows.emplace_back(splitter.cells().begin(), splitter.cells().end());
  }
  score_long_layout(guess, head, options);
  return guess;
}

bool is_totals_label(std::string_view cell) {
  return cell.size() <= 16 && word_index("total totals grandtotal", name_key(cell));
}

void skip_title(LineReader& lines, std::size_t count, ReadReport& report) {
  std::string_view line;
  for (std::size_t i = 0; i < count && lines.next(line); ++i) {
    if (line.find_first_not_of(" \t,;\"") != std::string_view::npos) report.count(title_lines);
  }
}

HeaderGuess take_header(LineReader& lines, std::size_t ahead, ReadContext& context) {
  const ReadOptions& options = context.options;
  if (!options.header.empty()) return given_header(*lines.peek(ahead), options);

  // A title may pass for a header, so a better line before the first row wins.
  HeaderGuess best = guess_header(lines, ahead, options);
  for (std::size_t next = ahead + 1; next < preview_lines; ++next) {
    const auto line = next == ahead + 1 ? lines.peek(next) : lines.peek_briefly(next);
    if (!line || is_row_of(best, *line)) break;
    HeaderGuess guess = guess_from_line(*line, options);
    if (guess.measurement && guess.known > best.known) {
      best = std::move(guess);
      ahead = next;
    }
  }
  // With few columns only this line shows whose they are, and AMD's energy is in J and not mJ.
  if (best.dialect == Dialect::table && lines.peek(0)->starts_with("'CTRL' + 'C'")) {
    best.dialect = Dialect::amd_smi_metric;
  }
  skip_title(lines, ahead, context.report);
  std::string_view line;
  lines.next(line);
  if (best.headings.size() > max_columns) {
    throw lines.error(fmt::format("the table has more than {}", count_of(max_columns, "column")),
                      "Keep only the columns that are needed");
  }
  take_units_row(lines, best);
  return best;
}

}  // namespace wattbridge
