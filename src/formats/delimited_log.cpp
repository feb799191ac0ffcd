#include "formats/delimited_log.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "formats/csv.hpp"
#include "formats/plain_lines.hpp"
#include "formats/power_hint.hpp"
#include "formats/record_log.hpp"
#include "formats/row_decoder.hpp"
#include "formats/table_header.hpp"

namespace wattbridge {
namespace {

constexpr ReadReport::Change empty_rows = {
    .verb = "skipped", .noun = "empty row", .rest = "", .is_routine = true};
constexpr ReadReport::Change totals = {
    .verb = "skipped", .noun = "row", .rest = "of totals", .is_routine = true};
constexpr ReadReport::Change ragged_rows = {"skipped", "row", "of the wrong length"};
constexpr ReadReport::Change cut_rows = {"skipped", "row", "in which the log breaks off"};
constexpr ReadReport::Change comments = {
    .verb = "skipped", .noun = "comment", .rest = "", .is_routine = true};

std::string_view format_name(Dialect dialect, bool has_own_names) {
  switch (dialect) {
    case Dialect::nvidia_smi:
      return "nvidia-smi CSV";
    case Dialect::nvidia_smi_dmon:
      return "nvidia-smi dmon";
    case Dialect::amd_smi_metric:
    case Dialect::amd_smi_monitor:
      return "amd-smi CSV";
    case Dialect::xpu_smi:
      return "xpu-smi CSV";
    case Dialect::rocm_smi:
      return "rocm-smi CSV";
    default:
      return has_own_names ? sample_table_format : "CSV";
  }
}

bool is_empty(std::string_view cell) { return cell.empty(); }

/// NVML's counter of the same name is in whole millijoules, and AMD's in joules with decimals.
bool has_amd_energy(const TableHead& head) {
  const auto energy = std::ranges::find(head.headings, "total_energy_consumption");
  return energy != head.headings.end() && has_column(head.headings, "gpu") &&
         head.dialect == Dialect::table && has_column(head.headings, "timestamp") &&
         !std::ranges::all_of(head.values(energy - head.headings.begin()), is_digits,
                              without_zero_fraction);
}

class DelimitedLog : public LogParser {
 public:
  DelimitedLog(LineReader lines, HeaderGuess header, ReadContext& context)
      : lines_(std::move(lines)),
        context_(&context),
        report_(&context.report),
        header_(std::move(header)),
        splitter_(header_.delimiter),
        decoder_(preview(), lines_, context) {
    if (!decoder_.has_measurements()) {
      throw lines_.error(
          "no known counter or power column in " + in_quotes(join(header_.headings)),
          power_hint(header_.headings, "Name the columns, as in --column power_w=HEADING"));
    }
    report_->add_input(format_name(header_.dialect, decoder_.has_own_names()));
  }

  std::vector<std::string> columns() const override { return decoder_.columns(); }
  LogTraits traits() const override { return {.steady = header_.dialect != Dialect::table}; }

  bool next(Samples& batch) override {
    decoder_.start(batch);
    std::string_view line;
    while (!decoder_.should_finish(lines_)) {
      if (const PlainBlock::Run run = next_plain_run(); run.rows > 0) {
        decoder_.add(run, lines_);
      } else if (lines_.next(line)) {
        read_record(line);
      } else {
        break;
      }
    }
    return decoder_.finish();
  }

 private:
  /// The rows from the next line on, if it is plain and has been decoded ahead.
  PlainBlock::Run next_plain_run() {
    const auto offset = lines_.offset();
    if (!offset || *offset < plain_lines_from_) return {};
    if (!plain_lines_ && !start_plain_lines(*offset)) {
      plain_lines_from_ = UINT64_MAX;
      return {};
    }
    const PlainBlock::Run run = plain_lines_->run_at(*offset, decoder_.room());
    if (plain_lines_->has_ended()) {
      plain_lines_.reset();
      // Ever rarer tries cost a file of odd lines little, and let one odd stretch pass.
      plain_lines_from_ = *offset + *offset / 2;
    }
    return run;
  }

  bool start_plain_lines(std::uint64_t offset) {
    std::optional<RowLayout> layout = decoder_.layout();
    if (!layout || header_.delimiter == ' ') return false;
    layout->delimiter = header_.delimiter;
    layout->cells = header_.headings.size();
    layout->measurement = header_.measurement.value_or(0);
    plain_lines_.emplace(*lines_.file(), offset, std::move(*layout), context_->threads);
    return true;
  }

  TableHead preview() {
    TableHead head = {.place = fmt::format("{}:{}", lines_.name(),
                                           std::max<std::size_t>(lines_.line_number(), 1)),
                      .dialect = header_.dialect,
                      // Semicolons are how spreadsheets save where the comma is the decimal mark.
                      .likely_decimal_mark = header_.delimiter == ';' ? unknown_mark : '.',
                      .headings = header_.headings};
    for (std::size_t ahead = 0; ahead < preview_lines; ++ahead) {
      const auto line = head.rows.empty() ? lines_.peek(ahead) : lines_.peek_briefly(ahead);
      if (!line) break;
      if (line->starts_with('#') || !splitter_.split(*line) || !fit_cells() || is_header())
        continue;
      const Cells& cells = splitter_.cells();
      if (!std::ranges::all_of(cells, is_empty) && !is_footer())
        head.rows.emplace_back(cells.begin(), cells.end());
    }
    if (has_amd_energy(head)) head.dialect = header_.dialect = Dialect::amd_smi_metric;
    return head;
  }

  /// Whether there is one cell per heading, once stray delimiters at either line's end are allowed.
  bool fit_cells() {
    Cells& cells = splitter_.cells();
    const auto& headings = header_.headings;
    while (cells.size() > headings.size() && cells.back().empty()) cells.pop_back();
    while (cells.size() < headings.size() && headings[cells.size()].empty()) cells.emplace_back();
    return cells.size() == headings.size();
  }

  /// Loggers repeat the header, and so do files joined with cat.
  bool is_header() {
    const Cells& cells = splitter_.cells();
    const std::size_t probe = header_.measurement.value_or(0);
    if (cells[probe].empty() || is_digit(cells[probe][0])) return false;
    return std::ranges::equal(cells, header_.headings, {}, name_key, name_key);
  }

  /// HWiNFO ends with a row that has no time, and the names of the sensors' devices, whose commas
  /// it does not quote.
  bool is_footer() {
    const Cells& cells = splitter_.cells();
    const auto names_device = [](std::string_view cell) { return cell.find("[#") != cell.npos; };
    const auto has_number = [](std::string_view cell) { return is_digits(cell.substr(0, 1)); };
    return (cells[0].empty() || std::ranges::none_of(cells, has_number)) &&
           std::ranges::any_of(cells, names_device);
  }

  /// A quoted cell may go on over several lines.
  void split_record(std::string_view line) {
    if (splitter_.split(line)) return;
    const Error unclosed = lines_.error("a quote opens and never closes",
                                        "Close it, or write a quote in a cell as \"\"");
    constexpr int max_record_lines = 100;
    record_ = line;
    for (int count = 1; count < max_record_lines && lines_.next(line); ++count) {
      record_.append("\n").append(line);
      if (record_.size() > max_line_bytes) break;
      if (splitter_.split(record_)) return;
    }
    throw Error(unclosed);
  }

  void read_record(std::string_view line) {
    if (line.starts_with('#') && !starts_with_cell(line)) return read_comment(line);
    if (line.starts_with("```")) return report_->count(comments);
    if (is_last_line_of_totals(line)) return report_->count(totals);
    split_record(line);
    const Cells& cells = splitter_.cells();
    if (std::ranges::all_of(cells, is_empty)) {
      if (cells.size() > 1) report_->count(empty_rows);
    } else if (is_footer()) {
      report_->count(comments);
    } else if (!fit_cells()) {
      reject_ragged(cells.size());
    } else if (!is_header()) {
      refuse_other_header();
      decoder_.add(cells);
    }
  }

  /// `line` is left valid, although looking ahead may move it.
  bool is_last_line_of_totals(std::string_view& line) {
    if (line.empty() || is_digit(line[0])) return false;
    if (!is_totals_label(line.substr(0, line.find(header_.delimiter)))) return false;
    line = totals_ = std::string(line);
    const auto following = lines_.peek(0);
    return !following || following->find_first_not_of(" \t,;") == std::string_view::npos;
  }

  void read_comment(std::string_view line) {
    if (header_.dialect != Dialect::nvidia_smi_dmon) return report_->count(comments);
    splitter_.split(line.substr(1));
    if (!fit_cells() || !is_header()) refuse_other_header();
  }

  /// Whether a line that starts with # is a row all the same, as with "#N/A" or a run "#3".
  bool starts_with_cell(std::string_view line) {
    if (starts_with_failed_formula(line)) return true;
    const auto first = match_column(header_.headings[0], header_.dialect);
    return (!first || first->spec->unit == Unit::text) && line.size() > 1 && is_digit(line[1]) &&
           splitter_.split(line) && fit_cells();
  }

  /// Reading on under a header of other columns would put values in the wrong ones.
  void refuse_other_header() {
    const Cells& cells = splitter_.cells();
    const auto has_number = [](std::string_view cell) {
      return !cell.empty() && is_digit(cell[0]);
    };
    if (std::ranges::any_of(cells, has_number)) return;
    const auto is_heading = [&](std::string_view cell) {
      return match_column(cell, header_.dialect).has_value();
    };
    if (std::ranges::count_if(cells, is_heading) < 2) return;
    throw lines_.error("a second header starts here, with other columns than the first",
                       "Split the file at this line, and give both parts");
  }

  void reject_ragged(std::size_t cells) {
    refuse_other_header();
    const std::size_t expected = header_.headings.size();
    if (lines_.was_cut_short() && cells < expected && tolerates_strays(*context_))
      return report_->count(cut_rows);
    std::string_view cure =
        "Give every row one cell for each column, empty where there is no value";
    if (lines_.was_cut_short()) cure = "The file ends in mid-row: remove that line";
    if (cells > expected && header_.delimiter == ',')
      cure = "Put cells that hold a comma in quotes";
    decoder_.reject_line(
        fmt::format("the row has {}, but the header has {}", count_of(cells, "cell"), expected),
        fmt::format("{}, or pass --on-invalid missing to skip such rows", cure));
  }

  LineReader lines_;
  const ReadContext* context_;
  ReadReport* report_;
  HeaderGuess header_;
  CellSplitter splitter_;
  RowDecoder decoder_;
  std::string record_;
  std::string totals_;
  /// A small file, or a look at the first rows of a large one, is not worth a block or a thread.
  std::uint64_t plain_lines_from_ = 2 * PlainBlock::bytes;
  std::optional<PlainLines> plain_lines_;
};

bool read_long_row(const HeaderGuess& header, LineReader& lines, Record& record,
                   ReadContext& context) {
  CellSplitter splitter(header.delimiter);
  for (std::string_view line; lines.next(line);) {
    const bool is_whole = splitter.split(line);
    const Cells& cells = splitter.cells();
    if (line.starts_with('#') || line.starts_with("```") || std::ranges::all_of(cells, is_empty) ||
        std::ranges::equal(cells, header.headings)) {
      continue;
    }
    if (is_whole && cells.size() == header.headings.size()) {
      for (std::size_t k = 0; k < cells.size(); ++k)
        record.emplace_back(header.headings[k], cells[k]);
      return true;
    }
    if (context.options.on_invalid != OnInvalid::as_missing) {
      throw lines.error("the row does not have one cell for each heading",
                        "Correct it, or pass --on-invalid missing to skip such rows");
    }
    context.report.count(ragged_rows);
  }
  return false;
}

}  // namespace

bool starts_delimited_log(LineReader& lines, std::size_t ahead, const ReadOptions& options) {
  const std::string_view line = *lines.peek(ahead);
  if (!options.header.empty()) return !trim(line).empty() && !line.starts_with('#');
  return guess_header(lines, ahead, options).measurement.has_value();
}

std::unique_ptr<LogParser> open_delimited_log(LineReader lines, std::size_t ahead,
                                              ReadContext& context) {
  HeaderGuess header = take_header(lines, ahead, context);
  if (!header.is_long) {
    return std::make_unique<DelimitedLog>(std::move(lines), std::move(header), context);
  }
  const auto read = [header, &context](LineReader& input, Record& record) {
    return read_long_row(header, input, record, context);
  };
  return open_record_log(std::move(lines), read, "a long table", context);
}

}  // namespace wattbridge
