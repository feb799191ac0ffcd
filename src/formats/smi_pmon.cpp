#include "formats/smi_pmon.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/processes.hpp"
#include "core/text.hpp"
#include "formats/csv.hpp"
#include "formats/row_decoder.hpp"
#include "formats/table_header.hpp"

namespace wattbridge {
namespace {

using PmonCells = std::vector<std::string>;

/// The places in a row that is handed to the decoder.
enum Cell : std::size_t { day, clock, board, gpu_util, mem_util, own_util, pid, command, cells };

PmonCells headings_of(std::string_view line) {
  CellSplitter words(' ');
  words.split(line.substr(line.find('#') + 1));
  PmonCells headings;
  for (const std::string_view word : words.cells()) headings.push_back(lower_case(word));
  return headings;
}

bool is_whole(std::string_view word) {
  return !word.empty() && word.size() < 10 && word.find_first_not_of("0123456789") == word.npos;
}

class SmiPmon : public LogParser {
 public:
  SmiPmon(LineReader lines, PmonCells headings, ReadContext& context)
      : lines_(std::move(lines)),
        headings_(std::move(headings)),
        decoder_(preview(), lines_, context) {
    if (!has_column(headings_, "sm")) {
      throw lines_.error("nvidia-smi pmon logged no utilisation", "Run it with -s u");
    }
    context.report.add_input("nvidia-smi pmon");
  }

  std::vector<std::string> columns() const override { return decoder_.columns(); }
  LogTraits traits() const override { return {.steady = true, .batch_is_scrape = true}; }

  bool next(Samples& batch) override {
    decoder_.start(batch);
    // With no times, only the end of a batch shows where a sample ends.
    const bool has_times = has_column(headings_, "time");
    for (std::string_view line; lines_.next(line);) {
      const std::optional<PmonCells> row = read_line(line);
      if (!row) continue;
      const bool ends_sample = !sample_.empty() && !is_of_sample(*row);
      if (ends_sample) add_sample();
      sample_.push_back(*row);
      if (ends_sample && (!has_times || decoder_.should_finish(lines_))) return decoder_.finish();
    }
    if (!sample_.empty()) add_sample();
    return decoder_.finish();
  }

 private:
  /// Nothing if the line is no row. A program's name comes last, and may hold spaces.
  std::optional<PmonCells> split(std::string_view line) {
    words_.split(line);
    const Cells& words = words_.cells();
    if (words.size() < headings_.size()) return {};
    const auto cell = [&](std::string_view heading) {
      const auto place = std::ranges::find(headings_, heading) - headings_.begin();
      return place == std::ssize(headings_) || words[place] == "-" ? "" : std::string(words[place]);
    };
    PmonCells row = {cell("date"), cell("time"), cell("gpu"), "",
                     cell("mem"),  cell("sm"),   cell("pid"), cell("command")};
    if (!row[command].empty())
      row[command].append(words[headings_.size() - 1].end(), words.back().end());
    if (row[day].size() == 8) row[day].insert(6, "-").insert(4, "-");
    // A process with no sample did no work.
    for (const Cell share : {mem_util, own_util}) {
      if (row[share].empty()) row[share] = "0";
      if (!is_whole(row[share])) return {};
    }
    if (!is_whole(row[board]) || !(row[pid].empty() || is_whole(row[pid]))) return {};
    return row;
  }

  TableHead preview() {
    const auto if_logged = [&](const char* name) {
      return has_column(headings_, name) ? name : "";
    };
    TableHead head = {.place = fmt::format("{}:{}", lines_.name(), lines_.line_number()),
                      .dialect = Dialect::nvidia_smi_dmon,
                      .headings = {if_logged("date"), if_logged("time"), "device", "gpu_util",
                                   "mem_util", "process_util", "process", "program"}};
    for (std::size_t ahead = 0; ahead < preview_lines; ++ahead) {
      const auto line = head.rows.empty() ? lines_.peek(ahead) : lines_.peek_briefly(ahead);
      if (!line) break;
      if (const auto row = split(*line)) head.rows.push_back(*row);
    }
    return head;
  }

  std::optional<PmonCells> read_line(std::string_view line) {
    if (is_pmon_header(line) && headings_of(line) != headings_) {
      throw lines_.error("a second header starts here, with other columns than the first",
                         "Split the file at this line, and give both parts");
    }
    if (trim(line).empty() || trim(line).starts_with('#')) return {};
    std::optional<PmonCells> row = split(line);
    if (!row) {
      decoder_.reject_line(in_quotes(line) + " is no row of nvidia-smi pmon",
                           "Remove the line, or pass --on-invalid missing to skip it");
    }
    return row;
  }

  /// A sample goes through the boards in order, and names each process of a board once.
  bool is_of_sample(const PmonCells& row) const {
    const PmonCells& last = sample_.back();
    if (row[board] != last[board]) return std::stoi(row[board]) > std::stoi(last[board]);
    return row[clock] == last[clock] && !row[pid].empty() && !last[pid].empty() &&
           std::ranges::none_of(sample_, [&](const PmonCells& other) {
             return other[board] == row[board] && other[pid] == row[pid];
           });
  }

  void add_sample() {
    for (auto first = sample_.begin(); first != sample_.end();) {
      const auto end = std::find_if(first, sample_.end(), [&](const PmonCells& row) {
        return row[board] != (*first)[board];
      });
      const auto sum = [&](Cell share) {
        int percent = 0;
        for (auto row = first; row != end; ++row)
          percent = std::min(percent + std::stoi((*row)[share]), 100);
        return std::to_string(percent);
      };
      add({(*first)[day], (*first)[clock], (*first)[board], sum(own_util), sum(mem_util)});
      for (; first != end; ++first) {
        (*first)[mem_util].clear();
        if (!(*first)[pid].empty()) add(*first);
      }
    }
    sample_.clear();
  }

  void add(const PmonCells& row) {
    Cells views(row.begin(), row.end());
    views.resize(cells);
    decoder_.add(views);
  }

  LineReader lines_;
  PmonCells headings_;
  CellSplitter words_{' '};
  RowDecoder decoder_;
  std::vector<PmonCells> sample_;
};

}  // namespace

bool is_pmon_header(std::string_view line) {
  if (!trim(line).starts_with('#')) return false;
  const PmonCells headings = headings_of(line);
  return has_column(headings, "gpu") && has_column(headings, "pid") && headings.back() == "command";
}

std::unique_ptr<LogParser> open_smi_pmon(LineReader lines, std::size_t ahead,
                                         ReadContext& context) {
  skip_title(lines, ahead, context.report);
  std::string_view line;
  lines.next(line);
  PmonCells headings = headings_of(line);
  return std::make_unique<SmiPmon>(std::move(lines), std::move(headings), context);
}

}  // namespace wattbridge
