#include "measure/recorder.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/lead.hpp"
#include "core/processes.hpp"
#include "core/text.hpp"
#include "energy/summation.hpp"
#include "formats/table_writer.hpp"
#include "io/output.hpp"
#include "io/signals.hpp"
#include "live/allocation.hpp"
#include "live/live_reader.hpp"
#include "measure/own_processes.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Seconds host_period{0.25};
constexpr std::size_t device_in_key = 2;  // After the host and the part.

/// Text that is the same in every row, by column.
using Labels = std::map<std::string_view, std::string>;

Labels labels_for(const RecordOptions& options) {
  Labels labels = {{column::workload, options.workload}, {column::job, batch_job()}};
  if (options.workload.empty() && !options.command.empty()) {
    labels[column::workload] = std::filesystem::path(options.command.front()).filename();
  }
  std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
  return labels;
}

std::vector<std::string> columns_with(const Labels& labels, bool timed,
                                      std::vector<std::string> names) {
  if (timed) names.emplace_back(column::duration);
  if (has_column(names, column::energy)) names.emplace_back(column::lead_energy);
  names.emplace_back(column::lead_time);
  for (const auto& label : labels) names.emplace_back(label.first);
  return in_table_order(names);
}

/// Tells each board's first row how long ago `start` was read, and its counter's rise since then.
void add_lead(Samples& first, const Samples& start) {
  const auto place = [](const Samples& rows, std::size_t row) {
    return std::tuple(rows.text_at(column::host, row), rows.text_at(column::device, row),
                      rows.text_at(column::slice, row), is_process_row(rows, row));
  };
  for (std::size_t row = 0; row < first.size(); ++row) {
    if (is_process_row(first, row)) continue;
    for (std::size_t before = 0; before < start.size(); ++before) {
      if (place(start, before) != place(first, row)) continue;
      for (const auto& [lead, name] : {std::pair{column::lead_time, column::timestamp},
                                       {column::lead_energy, column::energy}}) {
        const double rise = first.number_at(name, row) - start.number_at(name, before);
        if (rise >= 0) first.add_numbers(lead)[row] = std::round(rise * 1e3) / 1e3;
      }
    }
  }
}

energy::Grouping shares_grouping(const RecordOptions& options) {
  if (options.command.empty()) return energy::Grouping({{"device", "process", "program", "user"}});
  return energy::Grouping({{"device", "workload"}});
}

class Recorder {
 public:
  Recorder(std::unique_ptr<Source> source, const RecordOptions& options)
      : options_(options),
        labels_(labels_for(options)),
        reader_(std::move(source),
                {.interval = options.interval, .stop = [this] { return done(); }}),
        output_(options.output, Output::Mode::in_place),
        writer_(output_, columns_with(labels_, !options.command.empty(), reader_.columns())) {
    output_.flush();
    meter(reader_.baseline());
    pass_on_notes();
  }

  Recording run_alone() {
    const SignalCatcher signals;
    finished_ = [&, start = Clock::now()] {
      return signals.caught() != 0 ||
             (options_.duration && Clock::now() - start >= *options_.duration);
    };
    copy_rows();
    return finish({});
  }

  Recording run_around_command() {
    SignalCatcher signals({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2});
    std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the command's status would be lost.
    Subprocess command({.command = options_.command, .helper = false});
    signals.forward_to(command.pid());
    finished_ = [&, start = Clock::now()] {
      own_.watch();
      const auto ended = command.wait();
      if (!ended) return false;
      // A command that failed did not do the whole of its work.
      if (ended->code == 0)
        duration_s_ = std::round(Seconds(Clock::now() - start).count() * 1e3) / 1e3;
      signals.forward_to(0);
      return true;
    };
    bool failed = false;
    try {
      copy_rows();
    } catch (const std::exception& error) {
      options_.on_note(fmt::format("recording stopped, and the command goes on: {}", error.what()));
      failed = true;
    }
    while (!command.wait(Seconds(60))) {
    }
    ExitStatus status = *command.wait();
    if (failed && status.code == 0) status.code = 1;
    if (own_.has_assumed()) {
      options_.on_note(
          "/proc does not show the driver's process ids, as in a container, so a new process "
          "counts "
          "as the command's if the command began to use CUDA in one more");
    }
    if (own_.has_doubts()) {
      options_.on_note(
          "some hidden processes began after the command. They count as other work, though in a "
          "container they may be the command's");
    }
    return finish(status);
  }

 private:
  bool done() {
    if (Clock::now() - host_read_at_ > host_period) read_host();
    return finished_();
  }

  sysfs::HostEnergy read_host() {
    host_read_at_ = Clock::now();
    return host_.read().since(host_start_);
  }

  Recording finish(ExitStatus status) {
    Recording recording{.rows = rows_,
                        .host = read_host(),
                        .host_seconds = Seconds(Clock::now() - started_at_).count(),
                        .status = status};
    input_.close();
    try {
      recording.energy = sum(energy::Grouping(std::array{std::string(column::device)}), true);
      if (!shared_devices_.empty()) recording.shares = sum(shares_grouping(options_), false);
    } catch (const Error& error) {
      options_.on_note(fmt::format("the recording gives no energy: {}", error.cause()));
    }
    std::erase_if(recording.shares, [&](const auto& share) {
      return !shared_devices_.contains(share.first.key[device_in_key]);
    });
    return recording;
  }

  /// Idle power is listed apart, since processes hold no part of a board.
  energy::Totals sum(energy::Grouping grouping, bool warns) {
    const energy::SummaryRules rules{std::move(grouping)};
    energy::Sums sums;
    ModelSelector models({}, {});
    const energy::Findings findings = energy::meter_boards(
        collected_, models,
        {.rules = {.splits = rules.grouping.splits_boards(), .spread_idle = false}},
        [&] { return std::make_unique<energy::SummarySink>(rules, sums); });
    findings.refuse_if_none_is_healthy();
    if (warns) std::ranges::for_each(findings.warnings(), options_.on_note);
    return std::move(sums.totals);
  }

  void label(Samples& rows) {
    const bool has_command = !options_.command.empty();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const bool is_process = is_process_row(rows, row);
      const bool is_foreign = is_process ? has_command && !own_.owns(rows, row)
                                         : is_neighbours_slice(devices_, rows, row);
      if (is_process || (is_foreign && has_command))
        shared_devices_.emplace(rows.text_at(column::device, row));
      if (is_foreign && is_process && !options_.names_neighbours) {
        for (const auto name : {column::user, column::program, column::job})
          rows.add_text(name).set(row, "");
      }
      if (is_foreign) continue;
      for (const auto& [name, text] : labels_) {
        if (!is_process || rows.text_at(name, row).empty()) rows.add_text(name).set(row, text);
      }
    }
  }

  void copy_rows() {
    for (Samples batch; reader_.next(batch);) {
      label(batch);
      if (duration_s_) std::ranges::fill(batch.add_numbers(column::duration), *duration_s_);
      if (rows_ == 0) add_lead(batch, reader_.baseline());
      writer_.write(batch);
      output_.flush();
      rows_ += batch.size();
      meter(batch);
      pass_on_notes();
    }
    pass_on_notes();
  }

  /// By a clock that nobody sets, so that the rows are always in order.
  void meter(Samples rows) {
    rows.remove(column::lead_time);  // The baseline itself is metered.
    std::ranges::fill(rows.add_numbers(column::timestamp),
                      Seconds(reader_.read_at().time_since_epoch()).count());
    input_.add(rows);
  }

  void pass_on_notes() {
    for (const std::string& note : reader_.notes()) {
      if (notes_.insert(note).second) options_.on_note(note);
    }
  }

  const RecordOptions& options_;
  Labels labels_;
  std::function<bool()> finished_;
  LiveReader reader_;
  Output output_;
  TableWriter writer_;
  timeline::Collector collected_;
  timeline::Collector::Input input_{collected_, 0};
  std::set<std::string> shared_devices_;  ///< Those whose shares are worth telling.
  OwnProcesses own_{reader_.baseline()};
  const std::vector<Device> devices_ = reader_.source().devices();
  sysfs::HostMeter host_;
  const sysfs::HostEnergy host_start_ = host_.read();
  const Clock::time_point started_at_ = Clock::now();
  Clock::time_point host_read_at_;
  std::set<std::string> notes_;
  std::size_t rows_ = 0;
  std::optional<double> duration_s_;  ///< The command's, known in time for the last rows only.
};

std::string energy_line(std::string_view what, double joules, double seconds) {
  if (seconds <= 0) return fmt::format("{}: no power was reported\n", what);
  return fmt::format("{}: {:.1f} J ({:.3f} Wh) in {:.2f} s, {:.1f} W on average\n", what, joules,
                     joules / 3600, seconds, joules / seconds);
}

std::string share_label(std::span<const std::string> names, const std::string& share) {
  if (share == "unlabelled") return "other work";
  if (share != "tenant") return share;
  if (names.size() == 1) return "the command";
  const std::string process = "process " + names[0];
  return names[2].empty() ? process : fmt::format("{}, {} of {}", process, names[1], names[2]);
}

std::string share_lines(const energy::GroupKey& board, const energy::Totals& shares) {
  std::vector<std::vector<std::string>> lines;
  for (const auto& [group, share] : shares) {
    const energy::GroupKey& key = group.key;
    if (!std::equal(board.begin(), board.end(), key.begin()) || share.joules() == 0) continue;
    const auto names = std::span(key).subspan(board.size(), key.size() - board.size() - 1);
    const double margin = share.margin_j();
    lines.push_back({printable(share_label(names, key.back())),
                     fmt::format("{:.1f} J", share.joules()),
                     fmt::format("({:.1f} to {:.1f})", std::max(share.joules() - margin, 0.0),
                                 share.joules() + margin)});
  }
  return lines.empty() ? "" : text_table(lines, "lr", 2);
}

}  // namespace

std::string Recording::report() const {
  if (rows == 0) {
    return "recorded no rows, since the feed had no new values in that time\n"
           "  A dcgm-exporter collects every 30 s unless it is started with -c 1000\n";
  }
  std::string text = fmt::format("recorded {}\n", count_of(rows, "row"));
  double joules = 0;
  double seconds = 0;
  for (const auto& [group, own] : energy) {
    text += energy_line("device " + printable(group.key[device_in_key]), own.joules(), own.seconds);
    if (own.gap_s > 0) text += fmt::format("  which leaves out {:g} s with no figure\n", own.gap_s);
    text += share_lines(group.key, shares);
    joules += own.joules();
    seconds = std::max(seconds, own.seconds);
  }
  if (energy.size() > 1) text += energy_line("total", joules, seconds);
  if (!is_missing(host.cpu_j)) text += energy_line("the machine's CPUs", host.cpu_j, host_seconds);
  if (!is_missing(host.ram_j)) text += energy_line("the machine's RAM", host.ram_j, host_seconds);
  return text;
}

void validate(const RecordOptions& options) {
  validate_interval(options.interval);
  if (options.command.empty()) return;
  if (options.duration) throw UsageError("give a duration or a command, not both");
  if (options.output == "-") {
    throw UsageError("the command needs standard output for itself", "Record to a file");
  }
  // Found out now, before an earlier recording is overwritten.
  if (!find_program(options.command.front())) {
    throw Error(fmt::format("cannot run {}: there is no such program, or it is not executable",
                            in_quotes(options.command.front())));
  }
}

Recording record(std::unique_ptr<Source> source, const RecordOptions& options) {
  validate(options);
  Recorder recorder(std::move(source), options);
  return options.command.empty() ? recorder.run_alone() : recorder.run_around_command();
}

}  // namespace wattbridge
