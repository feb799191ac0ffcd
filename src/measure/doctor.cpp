#include "measure/doctor.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/text.hpp"
#include "core/vendor_fields.hpp"
#include "formats/gpu_json.hpp"
#include "live/allocation.hpp"
#include "live/nvml/datasheet.hpp"
#include "live/sysfs/host_meter.hpp"
#include "live/sysfs/sysfs_source.hpp"
#include "measure/stress_program.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/gpu_file.hpp"

namespace wattbridge {
namespace {

/// `words` after `lead`, folded to fit a terminal.
std::string wrapped(const std::string& lead, std::string_view words) {
  constexpr std::size_t width = 100;
  std::string text;
  std::string line = lead;
  for (const std::string_view word : split(words, ' ')) {
    if (line.size() > lead.size() && line.size() + word.size() >= width) {
      text += line + '\n';
      line.assign(lead.size(), ' ');
    }
    line += fmt::format(" {}", word);
  }
  return text + line + '\n';
}

std::string sentence_of(const Error& error) {
  return fmt::format("{}{}{}", error.cause(), error.hint().empty() ? "" : ". ", error.hint());
}

std::vector<std::string> counters_in(const Samples& rows, std::size_t row) {
  std::vector<std::string> names;
  for (const ColumnSpec& spec : schema()) {
    if (spec.role == Role::counter && !is_missing(rows.number_at(spec.name, row))) {
      names.emplace_back(spec.name);
    }
  }
  return names;
}

/// What one source gives, or why it gives nothing.
struct Finding {
  std::vector<std::string> lines;
  std::string description{};
  std::vector<std::string> counters{};  ///< Of the device with the fewest.
};

Finding examine(Source& source) {
  const Samples rows = source.read();
  std::map<std::vector<std::string>, std::vector<std::string>> devices_by_counters;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!rows.text_at(column::slice, row).empty()) continue;
    devices_by_counters[counters_in(rows, row)].push_back(
        printable(rows.text_at(column::device, row)));
  }
  Finding finding{.description = source.description()};
  for (const auto& [counters, devices] : devices_by_counters) {
    if (finding.lines.empty() || counters.size() < finding.counters.size()) {
      finding.counters = counters;
    }
    finding.lines.push_back(fmt::format("device {}, {}: {}", join(devices, ","),
                                        count_of(counters.size(), "counter"), join(counters)));
  }
  std::ranges::copy(source.notes(), std::back_inserter(finding.lines));
  return finding;
}

std::vector<std::string> device_row(const Device& device, bool allocated,
                                    const std::vector<std::string>& remarks) {
  const CatalogueEntry* entry = lookup_gpu(device.name);
  return {device.index, printable(device.name),
          entry != nullptr ? entry->id : "not in the catalogue", printable(device.uuid),
          allocated ? join(remarks) : "not for this run"};
}

std::string source_section(SourceOptions options) {
  std::string text = "\nFeeds\n";
  options.is_trial = options.kind != SourceKind::dcgm;
  for (const auto& [kind, name] : {std::pair{SourceKind::nvml, "nvml"},
                                   {SourceKind::dcgm, "dcgm"},
                                   {SourceKind::exporter, "exporter"},
                                   {SourceKind::sysfs, "sysfs"}}) {
    options.kind = kind;
    Finding finding;
    try {
      finding = examine(*open_source(options));
    } catch (const Error& error) {
      finding.lines = {"not available: " + sentence_of(error)};
    }
    for (std::size_t i = 0; i < finding.lines.size(); ++i) {
      text += wrapped(fmt::format("  {:9}", i == 0 ? name : ""), finding.lines[i]);
    }
  }
  return text + wrapped("  CPU, RAM ", sysfs::HostMeter().description());
}

std::string cards_section(const std::vector<Device>& chosen) {
  std::vector<std::vector<std::string>> rows;
  for (const sysfs::Card& card : sysfs::find_cards()) {
    const Device& device = card.device;
    rows.push_back(device_row(device, contains_device(chosen, device.uuid),
                              {fmt::format("power {}", card.sensor.description)}));
  }
  return "GPUs\n" + text_table(rows, {}, 2);
}

std::vector<std::string> board_row(nvml::NvmlDevice& board, bool allocated) {
  std::vector<std::string> remarks = {fmt::format("power {}", describe(board.power_sensor()))};
  if (board.hardware().mig) remarks.emplace_back("MIG on");
  if (!board.processes().empty()) remarks.emplace_back("in use");
  return device_row(board.device(), allocated, remarks);
}

std::string drafts_section(const nvml::NvmlDevices& boards) {
  std::string text;
  std::set<std::string> seen;
  for (const nvml::NvmlDevice& board : boards.usable) {
    const Device& device = board.device();
    if (lookup_gpu(device.name) != nullptr || !seen.insert(device.name).second) continue;
    text += fmt::format("\nThe catalogue lacks {}. ", printable(device.name));
    if (const auto draft = nvml::draft_datasheet(device.name, board.hardware())) {
      text += fmt::format(
          "Check this draft against its datasheet.\n"
          "To save it for --gpu: wattbridge doctor --draft --device {} > gpu.json\n{}",
          device.index, gpu_file_text(*draft));
    } else {
      text += "Edit the output of `wattbridge gpus t4 --json`, and pass it as --gpu.\n";
    }
  }
  return text;
}

std::string advice_section(const Finding& best) {
  std::vector<std::string> advice;
  const bool is_exporter = best.description == "dcgm-exporter";
  if (is_exporter) {
    advice.emplace_back(
        "Start dcgm-exporter with -c 1000: by default it collects only every 30 s.");
  }
  if (is_exporter && !has_column(best.counters, "fp32_active")) {
    std::vector<std::string> names;
    for (const auto counter :
         split("sm_active sm_occupancy fp64_active fp32_active fp16_active", ' ')) {
      if (has_column(best.counters, counter)) continue;
      names.emplace_back(find_vendor_field(Dialect::dcgm, counter)->name());
    }
    advice.push_back(fmt::format("Add {} to its counters file.", join(names)));
  } else if (!has_pipe_counters(best.counters)) {
    advice.emplace_back(
        "Utilisation alone cannot tell light work from heavy, so a model will be rough. Before "
        "Hopper, pipe counters need DCGM with its host engine running as root. GeForce cards up to "
        "the RTX 40 series have none.");
  }
  if (!find_stress_program()) {
    advice.push_back(fmt::format("calibrate needs wattbridge-stress. {}", how_to_build_stress));
  }
  std::string text = advice.empty() ? "" : "\nTo get more\n";
  for (const std::string& item : advice) text += wrapped("  -", item);
  return text;
}

}  // namespace

std::string examine_node(const SourceOptions& options) {
  std::unique_ptr<Source> source = open_source(options);
  const Finding best = examine(*source);
  const std::vector<Device> chosen = source->devices();
  source.reset();  // A GPU's profiling counters serve one watch at a time.
  if (best.description == sysfs::source_description) {
    return fmt::format("{}{}\nrecord, top, serve and measure() will use sysfs.\n",
                       cards_section(chosen), source_section(options));
  }

  std::string gpus;
  std::string drafts;
  try {
    nvml::NvmlDevices boards = nvml::find_boards();
    std::vector<std::vector<std::string>> rows;
    rows.reserve(boards.usable.size());
    for (nvml::NvmlDevice& board : boards.usable) {
      rows.push_back(board_row(board, contains_device(chosen, board.device().uuid)));
    }
    gpus = fmt::format("GPUs, on driver {}\n{}", printable(boards.usable[0].library().version()),
                       text_table(rows, {}, 2));
    drafts = drafts_section(boards);
  } catch (const Error&) {
    // The section on sources says what is wrong with the driver.
    std::vector<std::vector<std::string>> rows;
    rows.reserve(chosen.size());
    for (const Device& device : chosen) {
      rows.push_back({printable(device.index), printable(device.name), printable(device.uuid)});
    }
    gpus = "GPUs\n" + text_table(rows, {}, 2);
  }
  if (!batch_job().empty()) gpus += fmt::format("  in Slurm job {}\n", printable(batch_job()));
  return fmt::format("{}{}\nrecord and calibrate will use {}.\n{}{}", gpus, source_section(options),
                     best.description, advice_section(best), drafts);
}

std::string draft_gpu_file(const SourceOptions& options) {
  nvml::NvmlDevices boards = nvml::find_boards();
  boards.keep(named_devices(allocated_devices(boards.devices()), options.devices));
  const nvml::NvmlDevice& board = boards.usable.front();
  if (const auto draft = nvml::draft_datasheet(board.device().name, board.hardware())) {
    return gpu_file_text(*draft);
  }
  throw Error("the driver tells too little of this GPU for a draft",
              "Edit the output of `wattbridge gpus t4 --json` instead");
}

}  // namespace wattbridge
