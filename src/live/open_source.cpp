#include "live/open_source.hpp"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "live/combined_source.hpp"
#include "live/dcgm/dcgmi.hpp"
#include "live/dcgm/dmon_source.hpp"
#include "live/nvml/nvml_source.hpp"
#include "live/sysfs/card_choice.hpp"
#include "live/sysfs/sysfs_source.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

constexpr int first_gpm_capability = 90;

/// Nothing, in place of an error, for a source that need not be there.
template <class Open>
auto attempt(const Open& open) -> decltype(open()) {
  try {
    return open();
  } catch (const Error&) {
    return {};
  }
}

DeviceFilter wanted(const SourceOptions& options) {
  return [names = options.devices](const std::vector<Device>& node) {
    return named_devices(allocated_devices(node), names);
  };
}

/// Sources number devices differently, so only the UUID tells which is which.
DeviceFilter same_as(const std::vector<Device>& chosen) {
  return [chosen](std::vector<Device> node) {
    std::erase_if(node,
                  [&](const Device& device) { return !contains_device(chosen, device.uuid); });
    if (node.empty()) throw Error("it has none of the devices that NVML shows");
    return node;
  };
}

std::unique_ptr<Source> open_dcgm(const SourceOptions& options, const DeviceFilter& filter) {
  return dcgm::make_source(filter(dcgm::discover()), options.interval,
                           options.kind == SourceKind::dcgm && !options.is_trial);
}

std::unique_ptr<Source> open_exporter(const SourceOptions& options, const DeviceFilter& filter) {
  const std::optional<std::string> url =
      options.exporter_url.empty() ? running_exporter() : options.exporter_url;
  if (!url || !options.fetch) {
    throw Error("no dcgm-exporter is running here", "If there is one, give --exporter URL");
  }
  return make_exporter_source(*url, options.fetch, filter);
}

bool refreshes_every_second(Source& source) {
  source.read();
  std::this_thread::sleep_for(Seconds(1.2));
  return !source.read().empty();
}

/// NVML, or what has more counters for the same devices.
std::unique_ptr<Source> open_with_driver(nvml::NvmlDevices boards, const SourceOptions& options) {
  boards.keep(wanted(options)(boards.devices()));
  const bool all_have_gpm = std::ranges::all_of(boards.usable, [](const nvml::NvmlDevice& board) {
    return board.hardware().capability >= first_gpm_capability;
  });
  const DeviceFilter filter = same_as(boards.devices());
  std::unique_ptr<Source> nvml = nvml::make_source(std::move(boards), options.processes);
  if (options.kind == SourceKind::dcgm) return combine(std::move(nvml), open_dcgm(options, filter));
  const bool has_pipes = has_pipe_counters(nvml->columns());
  if (options.kind == SourceKind::nvml || (has_pipes && all_have_gpm)) return nvml;

  auto dcgm = attempt([&] { return open_dcgm(options, filter); });
  if (dcgm && has_pipe_counters(dcgm->columns())) return combine(std::move(nvml), std::move(dcgm));
  const auto exporter =
      has_pipes ? nullptr : attempt([&] { return open_exporter(options, filter); });
  if (exporter && has_pipe_counters(exporter->columns()) && refreshes_every_second(*exporter)) {
    return open_exporter(options, filter);
  }
  return nvml;
}

/// The boards that can be read directly: those of NVML, or else those of sysfs.
struct DirectBoards {
  nvml::NvmlDevices boards{};
  std::vector<sysfs::Card> cards{};
};

DirectBoards find_direct_boards(SourceKind kind) {
  const std::string no_cards =
      fmt::format("{} shows no AMD, Intel or Jetson GPU with a power sensor",
                  printable(sysfs::root().string()));
  if (kind != SourceKind::best && kind != SourceKind::sysfs) return {nvml::find_boards()};
  std::vector<sysfs::Card> cards = sysfs::find_cards();
  if (kind == SourceKind::sysfs && cards.empty())
    throw Error(no_cards, "If the host's /sys is mounted elsewhere, set WATTBRIDGE_SYSFS");
  // A Jetson may have NVML, but not its power.
  if (kind == SourceKind::sysfs || (!cards.empty() && cards[0].vendor == sysfs::Vendor::jetson))
    return {.cards = std::move(cards)};
  try {
    return {nvml::find_boards()};
  } catch (const Error& error) {
    if (cards.empty())
      throw Error(fmt::format("{}, and {}", error.cause(), no_cards), error.hint());
    if (std::ranges::all_of(cards, &sysfs::Card::is_spare)) throw;
    return {.cards = std::move(cards)};
  }
}

std::unique_ptr<Source> open_cards(std::vector<sysfs::Card> cards, const DeviceChoice& choice) {
  cards = choose_cards(std::move(cards), choice);
  return cards.empty() ? nullptr : sysfs::make_source(std::move(cards));
}

}  // namespace

SourceKind source_kind(const std::string& name) {
  if (const auto index = word_index("best nvml dcgm exporter sysfs", name))
    return static_cast<SourceKind>(*index);
  throw UsageError(fmt::format("there is no feed {}", in_quotes(name)));
}

std::unique_ptr<Source> open_source(const SourceOptions& options) {
  const bool any = options.kind == SourceKind::best;
  if (options.kind == SourceKind::exporter || (any && !options.exporter_url.empty())) {
    return open_exporter(options, wanted(options));
  }
  DirectBoards found;
  try {
    found = find_direct_boards(options.kind);
  } catch (const Error&) {
    // A container may reach DCGM or an exporter without having the driver.
    if (options.kind == SourceKind::dcgm) return open_dcgm(options, wanted(options));
    if (!any) throw;
    if (auto dcgm = attempt([&] { return open_dcgm(options, wanted(options)); })) return dcgm;
    if (auto other = attempt([&] { return open_exporter(options, wanted(options)); })) return other;
    throw;
  }
  if (!found.cards.empty()) return open_cards(std::move(found.cards), {options.devices});
  return open_with_driver(std::move(found.boards), options);
}

std::unique_ptr<Source> open_direct_source(SourceKind kind, const DeviceChoice& choice) {
  if (kind == SourceKind::dcgm || kind == SourceKind::exporter)
    throw UsageError("a window reads only NVML or sysfs", "Use `wattbridge record` for the others");
  auto [boards, cards] = find_direct_boards(kind);
  if (!cards.empty()) return open_cards(std::move(cards), choice);
  boards.keep(chosen_devices(boards.devices(), choice));
  return boards.usable.empty() ? nullptr : nvml::make_source(std::move(boards));
}

}  // namespace wattbridge
