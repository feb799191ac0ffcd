#include "energy/sacct.hpp"

#include <algorithm>
#include <limits>
#include <optional>

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "energy/host_list.hpp"
#include "formats/csv.hpp"
#include "io/line_reader.hpp"

namespace wattbridge::energy {
namespace {

constexpr std::string_view cure =
    "Make it with: SLURM_TIME_FORMAT=%s sacct -a -X -P -o JobID,Start,End,NodeList,AllocTRES";
constexpr double never = std::numeric_limits<double>::infinity();
constexpr std::size_t max_title_lines = 20;
constexpr std::size_t max_epoch_digits = 11;

struct Layout {
  char delimiter = '|';
  std::size_t cells = 0;
  std::size_t id = 0;
  std::size_t start = 0;
  std::size_t end = 0;
  std::size_t nodes = 0;
  std::optional<std::size_t> resources{};
};

std::optional<Layout> layout_of(std::string_view line, char delimiter) {
  CellSplitter splitter(delimiter);
  if (!splitter.split(line)) return {};
  const auto find = [&](std::string_view key) -> std::optional<std::size_t> {
    const auto found = std::ranges::find(splitter.cells(), key, name_key);
    if (found == splitter.cells().end()) return {};
    return found - splitter.cells().begin();
  };
  const auto id = find("jobid") ? find("jobid") : find("jobidraw");
  if (!id || !find("start") || !find("end") || !find("nodelist")) return {};
  return Layout{.delimiter = delimiter,
                .cells = splitter.cells().size(),
                .id = *id,
                .start = *find("start"),
                .end = *find("end"),
                .nodes = *find("nodelist"),
                .resources = find("alloctres")};
}

class SacctParser {
 public:
  SacctParser(const std::string& path, std::optional<TimeZone> zone)
      : lines_(path), times_(zone), layout_(read_header()) {}

  SacctFile read() {
    std::vector<Job> with_gpus;
    std::vector<Job> others;
    CellSplitter splitter(layout_.delimiter);
    for (std::string_view line; lines_.next(line);) {
      const bool closed = splitter.split(line);
      const Cells& cells = splitter.cells();
      if (std::ranges::all_of(cells, &std::string_view::empty)) continue;
      if (!closed || cells.size() != layout_.cells) {
        throw lines_.error(fmt::format("the row has {}, but the header has {}",
                                       count_of(cells.size(), "cell"), layout_.cells),
                           cure);
      }
      if (auto job = job_of(cells))
        (has_gpu(cells) ? with_gpus : others).push_back(std::move(*job));
    }
    // A cluster that does not account for GPUs shows none for any job.
    return {std::move(with_gpus.empty() ? others : with_gpus), times_.zone_use()};
  }

 private:
  Layout read_header() {
    for (std::string_view line; lines_.line_number() < max_title_lines && lines_.next(line);) {
      for (const char delimiter : {'|', '\t', ';', ','}) {
        if (const auto layout = layout_of(line, delimiter)) return *layout;
      }
    }
    throw Error(
        fmt::format("{}: no delimited header names JobID, Start, End and NodeList", lines_.name()),
        cure);
  }

  bool has_gpu(const Cells& cells) const {
    return layout_.resources && cells[*layout_.resources].find("gpu") != std::string_view::npos;
  }

  std::optional<Job> job_of(const Cells& cells) {
    const std::string_view id = cells[layout_.id];
    const bool repeated_header = name_key(id).starts_with("jobid");
    if (repeated_header || id.find('.') != std::string_view::npos) return {};
    Job job{.id = std::string(id),
            .start_s = time_of("Start", cells[layout_.start]),
            .end_s = time_of("End", cells[layout_.end])};
    if (job.start_s == never || cells[layout_.nodes] == "None assigned") return {};
    if (id.empty()) throw lines_.error("JobID is empty", cure);
    if (job.end_s < job.start_s) throw lines_.error("End is before Start", cure);
    job.hosts = names_of("NodeList", cells[layout_.nodes]);
    job.devices = devices_of(cells);
    return job;
  }

  double time_of(std::string_view heading, std::string_view cell) {
    if (cell == "Unknown" || cell == "None") return never;
    using Kind = ParsedTime::Kind;
    const bool is_count = is_digits(cell) && cell.size() <= max_epoch_digits;
    const ParsedTime time =
        is_count ? ParsedTime{Kind::zoned, std::stod(std::string(cell))} : parse_time(cell);
    if (time.kind != Kind::zoned && time.kind != Kind::local) {
      throw lines_.error(
          fmt::format("{} is {}, which is not a clear date and time", heading, in_quotes(cell)),
          cure);
    }
    try {
      return times_.resolve(time, cell);
    } catch (const UsageError& error) {
      throw lines_.error(error.cause(), fmt::format("{}. {}", error.hint(), cure));
    }
  }

  std::vector<std::string> names_of(std::string_view heading, std::string_view list) const {
    auto names = expand_host_list(list);
    if (!names || names->empty()) {
      throw lines_.error(fmt::format("{} is {}, which is not a list of up to 100,000 names",
                                     heading, in_quotes(list)),
                         cure);
    }
    return std::move(*names);
  }

  /// Slurm does not record which GPUs a job had, but a site's epilog may copy them into a comment
  /// as `scontrol show job -d` prints them: gpu:2(IDX:0-1).
  std::vector<std::string> devices_of(const Cells& cells) const {
    constexpr std::string_view marker = "(IDX:";
    for (std::string_view cell : cells) {
      const std::size_t start = cell.find(marker);
      if (start == std::string_view::npos) continue;
      cell.remove_prefix(start + marker.size());
      // With one list for each node, it is not said which node has which.
      if (cell.starts_with("N/A") || cell.find(marker) != std::string_view::npos) return {};
      return names_of("IDX", fmt::format("[{}]", cell.substr(0, cell.find(')'))));
    }
    return {};
  }

  LineReader lines_;
  TimeResolver times_;
  Layout layout_;
};

}  // namespace

SacctFile read_sacct(const std::string& path, std::optional<TimeZone> zone) {
  return SacctParser(path, zone).read();
}

}  // namespace wattbridge::energy
