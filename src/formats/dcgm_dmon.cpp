#include "formats/dcgm_dmon.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "formats/row_decoder.hpp"
#include "formats/table_header.hpp"

namespace wattbridge {
namespace {

constexpr ReadReport::Change other_entities = {"skipped", "row",
                                               "of entities other than GPUs and GPU instances"};

bool is_time(std::string_view text) {
  const auto number = split_number(text, '.');
  return (number && number->unit.empty()) || parse_time(text).kind != ParsedTime::Kind::invalid;
}

class DcgmDmon : public LogParser {
 public:
  DcgmDmon(LineReader lines, std::string_view header, ReadContext& context)
      : lines_(std::move(lines)),
        report_(&context.report),
        splitter_(header),
        decoder_(preview(), lines_, context) {
    if (!decoder_.has_measurements()) {
      throw lines_.error("dcgmi dmon watched no counter that wattbridge uses, and no power",
                         "Watch some, as in dcgmi dmon -e 155,156,100,203,1001,1002,1004,1005");
    }
    report_->add_input("dcgmi dmon");
  }

  std::vector<std::string> columns() const override { return decoder_.columns(); }
  LogTraits traits() const override { return {.steady = true}; }

  bool next(Samples& batch) override {
    decoder_.start(batch);
    std::string_view line;
    while (!decoder_.should_finish(lines_) && lines_.next(line)) read_line(line);
    return decoder_.finish();
  }

 private:
  TableHead preview() {
    TableHead head = {.place = fmt::format("{}:{}", lines_.name(), lines_.line_number()),
                      .dialect = Dialect::dcgm};
    DmonRowSplitter splitter = splitter_;
    for (std::size_t ahead = 0; ahead < preview_lines; ++ahead) {
      const auto line = head.rows.empty() ? lines_.peek(ahead) : lines_.peek_briefly(ahead);
      if (!line) break;
      if (splitter.split(*line) != DmonRowSplitter::Result::row) continue;
      head.rows.emplace_back(splitter.cells().begin(), splitter.cells().end());
    }
    const bool has_time = !head.rows.empty() && is_time(head.rows[0][0]);
    has_slices_ = std::ranges::any_of(head.rows, [](const auto& row) { return !row[2].empty(); });
    head.headings = {has_time ? "timestamp" : "", "device", has_slices_ ? "slice" : ""};
    for (const std::string& name : splitter_.names()) head.headings.push_back(name);
    if (has_slices_) preview_slices(head);
    return head;
  }

  void preview_slices(TableHead& head) {
    for (std::size_t cell = 0; cell < head.headings.size(); ++cell) {
      const auto match = match_column(head.headings[cell], Dialect::dcgm);
      if (head.headings[cell] == "DVNAM") name_cell_ = cell;
      if (match && match->spec->name == column::power && head.headings[cell] != "POWINST") {
        power_cell_ = cell;
      }
    }
    if (name_cell_ == 0) return;
    head.headings.emplace_back(column::slice_profile);
    for (auto& row : head.rows) row.emplace_back();
  }

  /// dmon prints only the entities that it was asked for, but an instance repeats its GPU's power.
  void check_board(const Cells& cells) {
    const auto number = split_number(cells[power_cell_], '.');
    const double watts = power_cell_ != 0 && number ? number->value() : missing;
    const std::string slice(cells[2]);
    if (!first_slice_) first_slice_ = slice;
    if (slice.empty() || (slice == first_slice_ && cells[1].empty())) board_w_ = watts;
    if (slice.empty()) return;
    int& doubts = doubts_[slice];
    doubts = std::abs(watts - board_w_) > 5 + 0.1 * board_w_ ? doubts + 1 : 0;
    if (doubts < 2) return;
    throw lines_.error(
        fmt::format("nothing says which GPU instance {} is on, and its power is not that of the "
                    "rows above it",
                    printable(slice)),
        "Watch each GPU with its instances, as in dcgmi dmon -i 0,i:0,1,i:7, or use dcgm-exporter");
  }

  /// On an instance's row, the field of the GPU's name holds the profile.
  void add_with_slices(Cells cells) {
    check_board(cells);
    if (name_cell_ != 0) {
      const std::string_view name = cells[name_cell_];
      const bool is_profile = !cells[2].empty() && name.find("g.") != name.npos;
      cells.push_back(is_profile ? name.substr(name.rfind(' ') + 1) : std::string_view());
      if (!is_profile) gpu_ = name;
      cells[name_cell_] = gpu_;
    }
    decoder_.add(cells);
  }

  void read_line(std::string_view line) {
    const DmonRowSplitter::Result result = splitter_.split(line);
    if (result == DmonRowSplitter::Result::no_entity) return read_other_line(line);
    if (result == DmonRowSplitter::Result::other_entity) return report_->count(other_entities);
    // Rows are of one width, which shows a last one that was cut inside its last number.
    if (result == DmonRowSplitter::Result::wrong_length ||
        (lines_.was_cut_short() && line.size() < row_width_ && !line.ends_with(' ') &&
         splitter_.cells().back().size() < last_cell_width_)) {
      return decoder_.reject_line("the row does not have one whole value for each field",
                                  "Remove the line, or pass --on-invalid missing to skip it");
    }
    if (!has_slices_ && !splitter_.cells()[2].empty()) {
      throw lines_.error("GPU instances first appear here", "Split the file at this sample");
    }
    row_width_ = line.size();
    last_cell_width_ = splitter_.cells().back().size();
    if (has_slices_) return add_with_slices(splitter_.cells());
    decoder_.add(splitter_.cells());
  }

  void read_other_line(std::string_view line) {
    if (is_dmon_header(line)) {
      if (line == header_ || lines_.was_cut_short()) return;
      DmonRowSplitter changed(line);
      if (changed.names() != splitter_.names()) {
        throw lines_.error("a second header starts here, with other fields than the first",
                           "Split the file at this line, and give both parts");
      }
      header_ = line;
      splitter_ = std::move(changed);
      return;
    }
    if (splitter_.was_filler() || line.find("dmon was stopped") != line.npos || is_time(trim(line)))
      return;
    decoder_.reject_line(in_quotes(line) + " is no row of dcgmi dmon",
                         "Remove the line, or pass --on-invalid missing to skip it");
  }

  LineReader lines_;
  ReadReport* report_;
  DmonRowSplitter splitter_;
  bool has_slices_ = false;
  std::size_t name_cell_ = 0;  ///< 0, the cell of the time, for none.
  std::size_t power_cell_ = 0;
  RowDecoder decoder_;
  std::string gpu_;
  std::optional<std::string> first_slice_;
  double board_w_ = missing;
  std::map<std::string, int> doubts_;  ///< Samples in a row in which a slice's power was another.
  std::string header_;
  std::size_t row_width_ = 0;
  std::size_t last_cell_width_ = 0;
};

}  // namespace

std::unique_ptr<LogParser> open_dcgm_dmon(LineReader lines, std::size_t ahead,
                                          ReadContext& context) {
  skip_title(lines, ahead, context.report);
  std::string_view line;
  lines.next(line);
  const std::string header(line);
  return std::make_unique<DcgmDmon>(std::move(lines), header, context);
}

}  // namespace wattbridge
