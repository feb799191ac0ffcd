#include "formats/dcgm_dmon.hpp"

#include <algorithm>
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
    return head;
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
  RowDecoder decoder_;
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
