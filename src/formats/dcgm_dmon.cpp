#include "formats/dcgm_dmon.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "formats/csv.hpp"
#include "formats/row_decoder.hpp"
#include "formats/table_header.hpp"

namespace wattbridge {
namespace {

constexpr ReadReport::Change other_entities = {"skipped", "row",
                                               "of entities other than GPUs and GPU instances"};
constexpr auto npos = std::string_view::npos;

/// The names and positions of the fields, from a line such as "#Entity   SMACT   POWER".
struct Layout {
  std::vector<std::string> names;
  std::vector<std::size_t> starts;  ///< From the start of the entity.
  bool left_aligned;                ///< From DCGM 2.4 on, when rows line up with the header.
  std::size_t gpu_name = npos;      ///< The only field whose values hold spaces.

  explicit Layout(std::string_view line) : left_aligned(line.find("#Entity") != npos) {
    line.remove_prefix(line.rfind('#', line.find("Entity")));
    CellSplitter words(' ');
    words.split(line.substr(line.find("Entity")));
    for (const std::string_view name : std::span(words.cells()).subspan(1)) {
      if (name == "DVNAM") gpu_name = names.size();
      names.emplace_back(name);
      starts.push_back(name.data() - line.data());
    }
  }
};

std::string_view spanning(std::string_view first, std::string_view last) {
  return {first.begin(), last.end()};
}

bool is_time(std::string_view text) {
  const auto number = split_number(text, '.');
  return (number && number->unit.empty()) || parse_time(text).kind != ParsedTime::Kind::invalid;
}

/// Cuts a row into the cells of time, device and slice, then one for each field.
class RowSplitter {
 public:
  enum class Result { row, other_entity, no_entity, wrong_length };
  static constexpr std::size_t first_field = 3;

  explicit RowSplitter(std::string_view header)
      : layout_(header), cells_(first_field + layout_.names.size()) {}

  Result split(std::string_view line) {
    words_.split(line);
    const Cells& words = words_.cells();
    std::size_t entity = 0;
    while (entity + 1 < words.size() && !is_entity(words[entity], words[entity + 1])) ++entity;
    if (entity + 1 >= words.size()) return Result::no_entity;
    const auto values = std::span(words).subspan(entity + 2);
    const bool is_board = words[entity] == "GPU";
    if ((!is_board && words[entity] != "GPU-I") || (!values.empty() && values[0] == "LINK")) {
      return Result::other_entity;
    }
    // An instance's row does not name its GPU, but follows it.
    if (is_board) {
      device_size_ = words[entity + 1].copy(device_.data(), device_.size());
    }
    cells_[0] = entity == 0 ? std::string_view() : time_text(spanning(words[0], words[entity - 1]));
    cells_[1] = {device_.data(), device_size_};
    cells_[2] = is_board ? std::string_view() : words[entity + 1];
    const std::string_view row = spanning(words[entity], line);
    return place(values, row) ? Result::row : Result::wrong_length;
  }

  const Cells& cells() const { return cells_; }
  const Layout& layout() const { return layout_; }
  const Cells& words() { return words_.cells(); }

 private:
  static bool is_entity(std::string_view kind, std::string_view id) {
    return is_digit(id[0]) &&
           (kind == "GPU" || word_index("GPU-I GPU-CI vGPU Switch Link CPU Core ConnectX", kind));
  }

  static std::string_view time_text(std::string_view prefix) {
    const std::size_t first = prefix.find_first_not_of("[ ");
    const std::size_t last = prefix.find_last_not_of("]:|,;- \t");
    return last == npos || first > last ? std::string_view()
                                        : prefix.substr(first, last + 1 - first);
  }

  bool place(std::span<const std::string_view> values, std::string_view row) {
    const auto fields = std::span(cells_).subspan(first_field);
    const std::size_t name = layout_.gpu_name;
    if (values.size() == fields.size() && (name == npos || !layout_.left_aligned)) {
      std::ranges::copy(values, fields.begin());
      return true;
    }
    if (layout_.left_aligned && place_by_position(values, row)) return true;
    if (name == npos || values.size() < fields.size()) return false;
    const std::size_t extra = values.size() - fields.size();
    for (std::size_t k = 0; k < fields.size(); ++k) fields[k] = values[k < name ? k : k + extra];
    fields[name] = spanning(values[name], values[name + extra]);
    return true;
  }

  /// For rows with an empty cell, which DCGM 4 leaves for a field that has no value at all.
  bool place_by_position(std::span<const std::string_view> values, std::string_view row) {
    const auto fields = std::span(cells_).subspan(first_field);
    const auto& starts = layout_.starts;
    if (starts.empty() || (row.size() < starts.back() && !row.ends_with(' '))) return false;
    std::ranges::fill(fields, std::string_view());
    for (const std::string_view value : values) {
      const auto start = static_cast<std::size_t>(value.data() - row.data());
      const auto after = std::ranges::upper_bound(starts, start);
      if (after == starts.begin()) return false;
      const auto k = static_cast<std::size_t>(after - starts.begin() - 1);
      if (start != starts[k] && (k != layout_.gpu_name || fields[k].empty())) return false;
      fields[k] = start == starts[k] ? value : spanning(fields[k], value);
    }
    return true;
  }

  Layout layout_;
  CellSplitter words_{' '};
  Cells cells_;
  std::array<char, 16> device_{};
  std::size_t device_size_ = 0;
};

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
    RowSplitter splitter = splitter_;
    for (std::size_t ahead = 0; ahead < preview_lines; ++ahead) {
      const auto line = head.rows.empty() ? lines_.peek(ahead) : lines_.peek_briefly(ahead);
      if (!line) break;
      if (splitter.split(*line) != RowSplitter::Result::row) continue;
      head.rows.emplace_back(splitter.cells().begin(), splitter.cells().end());
    }
    const bool has_time = !head.rows.empty() && is_time(head.rows[0][0]);
    has_slices_ = std::ranges::any_of(head.rows, [](const auto& row) { return !row[2].empty(); });
    head.headings = {has_time ? "timestamp" : "", "device", has_slices_ ? "slice" : ""};
    for (const std::string& name : splitter_.layout().names) head.headings.push_back(name);
    return head;
  }

  void read_line(std::string_view line) {
    const RowSplitter::Result result = splitter_.split(line);
    if (result == RowSplitter::Result::no_entity) return read_other_line(line);
    if (result == RowSplitter::Result::other_entity) return report_->count(other_entities);
    // Rows are of one width, which shows a last one that was cut inside its last number.
    if (result == RowSplitter::Result::wrong_length ||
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
    if (starts_dcgm_dmon(line)) {
      if (line == header_ || lines_.was_cut_short()) return;
      RowSplitter changed(line);
      if (changed.layout().names != splitter_.layout().names) {
        throw lines_.error("a second header starts here, with other fields than the first",
                           "Split the file at this line, and give both parts");
      }
      header_ = line;
      splitter_ = std::move(changed);
      return;
    }
    const Cells& words = splitter_.words();
    const auto starts_units = [](std::string_view word) { return word == "ID" || word == "Id"; };
    if (words.empty() || std::ranges::any_of(words, starts_units) ||
        line.find("dmon was stopped") != npos || is_time(trim(line))) {
      return;
    }
    decoder_.reject_line(in_quotes(line) + " is no row of dcgmi dmon",
                         "Remove the line, or pass --on-invalid missing to skip it");
  }

  LineReader lines_;
  ReadReport* report_;
  RowSplitter splitter_;
  bool has_slices_ = false;
  RowDecoder decoder_;
  std::string header_;
  std::size_t row_width_ = 0;
  std::size_t last_cell_width_ = 0;
};

}  // namespace

bool starts_dcgm_dmon(std::string_view line) {
  const std::size_t at = line.find("Entity");
  return at != npos && (line.substr(0, at).ends_with('#') || line.substr(0, at).ends_with("# "));
}

std::unique_ptr<LogParser> open_dcgm_dmon(LineReader lines, std::size_t ahead,
                                          ReadContext& context) {
  skip_title(lines, ahead, context.report);
  std::string_view line;
  lines.next(line);
  const std::string header(line);
  return std::make_unique<DcgmDmon>(std::move(lines), header, context);
}

}  // namespace wattbridge
