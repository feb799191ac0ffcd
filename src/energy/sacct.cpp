#include "energy/sacct.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <set>

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "energy/host_list.hpp"
#include "formats/csv.hpp"
#include "formats/number_text.hpp"
#include "io/line_reader.hpp"

namespace wattbridge::energy {
namespace {

constexpr std::string_view cure =
    "Make it with: SLURM_TIME_FORMAT=%s sacct -a -X -P -o JobID,Start,End,NodeList,AllocTRES";
constexpr double never = std::numeric_limits<double>::infinity();
constexpr std::size_t max_title_lines = 20;
constexpr std::size_t max_epoch_digits = 11;

/// Bounds the memory, and the time that a file of huge node lists can take.
constexpr std::size_t max_job_nodes = 5'000'000;
/// Users write these, so they may hold a bar, or look like a list of GPUs.
constexpr std::string_view free_text = "jobname submitline workdir wckey";

/// Reads such as "cpu=8,gres/gpu=2,gres/gpu:1g.5gb=2".
void read_resources(std::string_view resources, Job& job) {
  double typed = 0;
  for (const std::string_view item : split(resources, ',')) {
    const std::string_view name = trim(item.substr(0, item.find('=')));
    const auto number = split_number(trim(item.substr(item.find('=') + 1)), '.');
    const double count = number ? number->value() : 0;
    if (name == "gres/gpu") job.gpus = count;
    if (name.starts_with("gres/shard") || name.starts_with("gres/mps"))
      job.shards = std::max(job.shards, count);
    if (!name.starts_with("gres/gpu:") || count == 0) continue;
    typed += count;
    if (const std::size_t at = name.find("g."); at != name.npos && is_digit(name[at - 1])) {
      job.slices[std::string(name.substr(at - 1))] += count;
    }
  }
  job.gpus = std::max(job.gpus, typed);
  for (const auto& [profile, count] : job.slices) job.gpus -= count;
}

class SacctParser {
 public:
  SacctParser(const std::string& path, std::optional<TimeZone> zone,
              std::span<const std::string> wanted_fields)
      : lines_(path), times_(zone) {
    read_header();
    for (const std::string& name : wanted_fields) {
      if (find(name_key(name))) file_.fields.push_back(name);
    }
  }

  SacctFile read() {
    std::size_t without_gpus = 0;
    std::set<std::pair<std::string, double>> seen;
    for (std::string_view line; lines_.next(line);) {
      if (!split_row(line)) continue;
      std::optional<Job> job = job_of_row();
      // Files that were made for periods that overlap list some jobs twice.
      if (!job || !seen.emplace(job->id, job->start_s).second) continue;
      if (find("alloctres") && job->gpus + job->shards <= 0 && job->slices.empty() &&
          job->devices.empty()) {
        ++without_gpus;
        continue;
      }
      job->hosts = hosts_of(cell("nodelist"));
      file_.jobs.push_back(std::move(*job));
    }
    if (file_.jobs.empty() && without_gpus > 0) {
      throw Error(
          lines_.name() + ": no job's AllocTRES shows a GPU, so it is not known who held them",
          "Slurm lists them only if AccountingStorageTRES in slurm.conf has gres/gpu. If jobs had "
          "whole nodes, leave AllocTRES out");
    }
    file_.zone_use = times_.zone_use();
    return std::move(file_);
  }

 private:
  void read_header() {
    for (std::string_view line; lines_.line_number() < max_title_lines && lines_.next(line);) {
      for (const char delimiter : {'|', '\t', ';', ','}) {
        splitter_ = CellSplitter(delimiter);
        if (!splitter_.split(line)) continue;
        keys_.clear();
        std::ranges::transform(splitter_.cells(), std::back_inserter(keys_), name_key);
        if ((find("jobid") || find("jobidraw")) && find("start") && find("end") && find("nodelist"))
          return;
      }
    }
    throw Error(
        fmt::format("{}: no delimited header names JobID, Start, End and NodeList", lines_.name()),
        cure);
  }

  std::optional<std::size_t> find(std::string_view key) const {
    const auto found = std::ranges::find(keys_, key);
    return found == keys_.end() ? std::nullopt : std::optional<std::size_t>(found - keys_.begin());
  }
  std::string_view cell(std::string_view key) const { return find(key) ? cells_[*find(key)] : ""; }

  /// Returns false for an empty row. sacct quotes nothing, so a name may hold bars or open a quote.
  bool split_row(std::string_view line) {
    const bool is_closed = splitter_.split(line);
    cells_ = splitter_.cells();
    if (splitter_.delimiter() == '|' && (!is_closed || cells_.size() != keys_.size())) {
      cells_ = split(line, '|');
      const auto name = std::ranges::find_if(keys_, [](const auto& key) {
        return word_index(free_text, key) || key.ends_with("comment");
      });
      if (name != keys_.end() && cells_.size() > keys_.size()) {
        const auto first = cells_.begin() + (name - keys_.begin());
        const auto last = first + (std::ssize(cells_) - std::ssize(keys_));
        *first = {first->begin(), last->end()};
        cells_.erase(first + 1, last + 1);
      }
    }
    if (std::ranges::all_of(cells_, &std::string_view::empty, trim)) return false;
    if (cells_.size() == keys_.size()) return true;
    throw lines_.error(fmt::format("the row has {}, but the header has {}",
                                   count_of(cells_.size(), "cell"), keys_.size()),
                       cure);
  }

  std::optional<Job> job_of_row() {
    const std::string_view id = cell(find("jobid") ? "jobid" : "jobidraw");
    const bool repeated_header = name_key(id).starts_with("jobid");
    if (repeated_header || id.find('.') != std::string_view::npos) return {};
    Job job{.id = std::string(id),
            .start_s = time_of("Start", cell("start")),
            .end_s = time_of("End", cell("end")),
            .devices = devices_of_row(),
            .raw_id = std::string(cell("jobidraw"))};
    if (job.start_s == never || cell("nodelist") == "None assigned") return {};
    if (id.empty()) throw lines_.error("JobID is empty", cure);
    if (job.end_s < job.start_s) throw lines_.error("End is before Start", cure);
    read_resources(cell("alloctres"), job);
    job.labels.emplace(column::job, id);
    for (const std::string& name : file_.fields) job.labels.emplace(name, cell(name_key(name)));
    return job;
  }

  std::shared_ptr<const std::vector<std::string>> hosts_of(std::string_view list) {
    auto& hosts = host_lists_[std::string(list)];
    if (!hosts) hosts = std::make_shared<std::vector<std::string>>(names_of("NodeList", list));
    job_nodes_ += hosts->size();
    if (job_nodes_ > max_job_nodes) {
      throw lines_.error(
          "the jobs so far have more than " + count_of(max_job_nodes, "node") + " between them",
          "Make a file for a shorter time, or for fewer nodes with sacct --nodelist");
    }
    return hosts;
  }

  double time_of(std::string_view heading, std::string_view text) {
    if (text == "Unknown" || text == "None") return never;
    using Kind = ParsedTime::Kind;
    const bool is_count = is_digits(text) && text.size() <= max_epoch_digits;
    const ParsedTime time =
        is_count ? ParsedTime{Kind::zoned, std::stod(std::string(text))} : parse_time(text);
    if (time.kind != Kind::zoned && time.kind != Kind::local) {
      throw lines_.error(
          fmt::format("{} is {}, which is not a clear date and time", heading, in_quotes(text)),
          cure);
    }
    try {
      return times_.resolve(time, text);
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
  std::vector<std::string> devices_of_row() const {
    constexpr std::string_view marker = "(IDX:";
    for (std::size_t k = 0; k < cells_.size(); ++k) {
      std::string_view text = cells_[k];
      const std::size_t start = text.find(marker);
      if (start == text.npos || text.rfind("gpu", start) == text.npos ||
          word_index(free_text, keys_[k]))
        continue;
      text.remove_prefix(start + marker.size());
      // With one list for each node, it is not said which node has which.
      if (text.starts_with("N/A") || text.find(marker) != std::string_view::npos) return {};
      return names_of("IDX", fmt::format("[{}]", text.substr(0, text.find(')'))));
    }
    return {};
  }

  LineReader lines_;
  TimeResolver times_;
  CellSplitter splitter_{'|'};
  std::vector<std::string> keys_;
  Cells cells_;
  std::map<std::string, std::shared_ptr<const std::vector<std::string>>> host_lists_;
  std::size_t job_nodes_ = 0;
  SacctFile file_;
};

}  // namespace

SacctFile read_sacct(const std::string& path, std::optional<TimeZone> zone,
                     std::span<const std::string> wanted_fields) {
  return SacctParser(path, zone, wanted_fields).read();
}

}  // namespace wattbridge::energy
