#include "formats/column_names.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "core/spelling.hpp"
#include "core/text.hpp"

namespace wattbridge {
namespace {

struct Alias {
  std::string_view column;  ///< Empty for names that must not match.
  std::string_view keys;    ///< As `name_key` writes them, the best first.
  std::string_view unit{};  ///< If it is not the column's own.
  Proof proof = Proof::none;
};

// DCGM's fields stand here without their prefix, by old name, new name and dmon's short name.
constexpr auto aliases = std::to_array<Alias>({
    {"timestamp", "datetime timestamputc timeutc unixtime unixtimestamp epoch epochtime", "",
     Proof::clock},
    {"timestamp", "time ts t walltime sampletime timeofday date", "", Proof::clock},
    {"elapsed_s", "elapsed elapsedtime timeelapsed relativetime seconds", "", Proof::clock},
    {"host", "hostname node nodename machine server"},
    {"gpu", "gpuname gpumodel gputype cardmodel productname devicename dvnam"},
    {"gpu", "modelname name model", "", Proof::gpu_name},
    {"device", "gpuindex gpuidx gpuid deviceindex deviceid gpunumber"},
    {"device", "index idx card", "", Proof::device_index},
    {"device", "pcibusid gpubusid busid"},
    {"device_uuid", "uuid gpuuuid"},
    {"slice", "gpuiid gpuinstanceid miginstance"},
    {"slice_profile", "gpuiprofile migprofile"},
    {"workload", "workloadname application app appname benchmark program"},
    {"run", "runid runname"},
    {"job", "jobid hpcjob slurmjobid jobname"},
    {"namespace", "exportednamespace podnamespace"},
    {"pod", "exportedpod podname"},
    {"container", "exportedcontainer containername"},
    {"power_w", "powerusage boardpower powerdraw power pwr powerconsumption socketpower watts"},
    {"power_w", "currentsocketpower packagepower measuredpower powerdrawinstant powerusageinstant"},
    {"power_w", "boardpowerraw powinst powerdrawaverage averagesocketpower averagepackagepower"},
    {"energy_j", "energy energyconsumed energycounter totalenergy"},
    {"energy_j", "totalenergyconsumption totec", "mJ", Proof::whole_numbers},
    {"power_limit_w", "enforcedpowerlimit boardpowerlimitenforced eplmt powerlimit powercap"},
    {"power_limit_w", "powermgmtlimit powermanagementlimit boardpowerlimitrequested pmlmt"},
    {"throttle_reasons", "clockseventreasons clockthrottlereasons dvcctr"},
    {"throttle_reasons", "clockseventreasonsactive clocksthrottlereasonsactive"},
    {"gr_active", "grengineactive grengineutilratio gract graphicsengineactive grengineactivity"},
    {"sm_active", "smutilratio smact smactivity"},
    {"sm_active", "smefficiency euarrayactive euactive", "%"},
    {"sm_occupancy", "smoccupancyratio smocc occupancy achievedoccupancy"},
    {"tensor_active", "pipetensoractive tensorutilratio tenso tensoractivity tensorcoreactive"},
    {"dram_active", "dramutilratio drama dramactivity"},
    {"fp64_active", "pipefp64active fp64utilratio fp64a fp64activity"},
    {"fp32_active", "pipefp32active fp32utilratio fp32a fp32activity"},
    {"fp16_active", "pipefp16active fp16utilratio fp16a fp16activity"},
    {"int_active", "pipeintactive intutilratio intac intactivity"},
    {"pcie_tx_bytes", "pcitx pcietx"},
    {"pcie_rx_bytes", "pcirx pcierx"},
    {"pcie_tx_bytes", "pcietxthroughput pciewrite txtpt", "kB/s"},
    {"pcie_rx_bytes", "pcierxthroughput pcieread rxtpt", "kB/s"},
    {"nvlink_tx_bytes", "nvltx nvlinktx"},
    {"nvlink_rx_bytes", "nvlrx nvlinkrx"},
    {"gpu_util", "gpuutilratio gputl utilizationgpu gpuutilization gpuutilisation utilgpu"},
    {"gpu_util", "gfxactivity gpuusage gpuuse gpuload gpubusy utilization utilisation util"},
    {"gpu_util", "average%utilizationofallgpuengines"},
    {"mem_util", "memcopyutil mcutl utilizationmemory memcopyutilization umcactivity utilmem"},
    {"mem_util", "memorybandwidthutilization memoryutilization memoryutilisation memutilization"},
    {"mem_util", "memoryutil"},
    {"sm_clock_mhz", "smclock smclk clockscurrentsm clockssm clocksm smfrequency smfreq"},
    {"sm_clock_mhz", "clockscurrentgraphics clocksgr clocksgraphics graphicsclock gfxclock gfxclk"},
    {"sm_clock_mhz", "gfx0clk coreclock corefrequency corefreq gpuclock gpufrequency gpufreq"},
    {"sm_clock_mhz", "pclk sclk smappclock"},
    {"mem_clock_mhz", "memclock mmclk clockscurrentmemory clocksmem clocksmemory memoryclock"},
    {"mem_clock_mhz", "memclk mem0clk mclk memoryfrequency memfrequency memfreq"},
    {"fb_used_mib", "fbused fbusd memoryused memused usedmemory usedvram vramused"},
    {"gpu_temp_c", "gputemp tmptr temperaturegpu gputemperature coretemperature gtemp tempgpu"},
    {"gpu_temp_c", "hotspottemperature junctiontemperature hotspot edgetemperature edge"},
    {"gpu_temp_c", "temperature temp"},
});

struct DialectAlias {
  Dialect dialect;
  Alias alias;
};

constexpr auto dialect_aliases = std::to_array<DialectAlias>({
    {Dialect::dcgm, {"energy_j", "totalenergyconsumption totec", "mJ"}},
    {Dialect::dcgm, {"gpu", "name"}},
    // DCGM never fills these two; 1009 and 1010 hold the traffic.
    {Dialect::dcgm, {"", "pcietxthroughput pcierxthroughput txtpt rxtpt"}},
    {Dialect::nvidia_smi, {"gpu", "name"}},
    {Dialect::nvidia_smi, {"device", "index"}},
    {Dialect::nvidia_smi_dmon, {"device", "gpu"}},
    {Dialect::nvidia_smi_dmon, {"gpu_util", "sm"}},
    {Dialect::nvidia_smi_dmon, {"mem_util", "mem"}},
    {Dialect::nvidia_smi_dmon, {"fb_used_mib", "fb"}},
    {Dialect::nvidia_smi_dmon, {"gr_active", "gract", "%"}},
    {Dialect::nvidia_smi_dmon, {"sm_active", "smutil", "%"}},
    {Dialect::nvidia_smi_dmon, {"sm_occupancy", "smocc", "%"}},
    {Dialect::nvidia_smi_dmon, {"int_active", "intutil", "%"}},
    {Dialect::nvidia_smi_dmon, {"tensor_active", "mmaact", "%"}},
    {Dialect::nvidia_smi_dmon, {"dram_active", "dram", "%"}},
    {Dialect::nvidia_smi_dmon, {"fp64_active", "fp64", "%"}},
    {Dialect::nvidia_smi_dmon, {"fp32_active", "fp32", "%"}},
    {Dialect::nvidia_smi_dmon, {"fp16_active", "fp16", "%"}},
    {Dialect::nvidia_smi_dmon, {"pcie_tx_bytes", "pcitx", "MiB/s"}},
    {Dialect::nvidia_smi_dmon, {"pcie_rx_bytes", "pcirx", "MiB/s"}},
    {Dialect::nvidia_smi_dmon, {"pcie_tx_bytes", "txpci", "MB/s"}},
    {Dialect::nvidia_smi_dmon, {"pcie_rx_bytes", "rxpci", "MB/s"}},
    {Dialect::nvidia_smi_dmon, {"nvlink_tx_bytes", "nvltx", "MiB/s"}},
    {Dialect::nvidia_smi_dmon, {"nvlink_rx_bytes", "nvlrx", "MiB/s"}},
    {Dialect::amd_smi_metric, {"energy_j", "totalenergyconsumption"}},
    {Dialect::amd_smi_monitor, {"gpu_util", "gfx gfxutil"}},
    {Dialect::amd_smi_monitor, {"mem_util", "mem"}},
    {Dialect::amd_exporter, {"energy_j", "energyconsumed", "uJ"}},
    {Dialect::amd_exporter, {"sm_active", "profsmactive", "%"}},
    {Dialect::amd_exporter, {"sm_occupancy", "profoccupancy", "%"}},
    {Dialect::amd_exporter, {"tensor_active", "proftensoractive", "%"}},
    // Running totals here, not rates.
    {Dialect::amd_exporter, {"", "pcietx pcierx"}},
    // The share of memory in use, not the time that it is accessed.
    {Dialect::xpu_smi, {"", "utilizationmemory memoryutilization"}},
});

// Ranks: a column's own name, then a dialect's, then the common ones, in the order listed.
constexpr int dialect_rank = 10;
constexpr int common_rank = 1000;

using Index = std::map<std::string, ColumnMatch, std::less<>>;

void add_alias(Index& index, const Alias& alias, int& rank) {
  const ColumnSpec* spec = find_column(alias.column);
  for (const std::string_view key : split(alias.keys, ' ')) {
    ColumnMatch match = {.spec = spec, .rank = rank += 2, .proof = alias.proof};
    if (!alias.unit.empty()) match.scale = *unit_scale(spec->unit, alias.unit);
    index.insert_or_assign(std::string(key), match);
  }
}

Index build_index(Dialect dialect) {
  Index index;
  for (const ColumnSpec& spec : schema()) index[name_key(spec.name)] = {.spec = &spec};
  int rank = common_rank;
  for (const Alias& alias : aliases) add_alias(index, alias, rank);
  rank = dialect_rank;
  for (const DialectAlias& entry : dialect_aliases) {
    if (entry.dialect == dialect) add_alias(index, entry.alias, rank);
  }
  return index;
}

const Index& index_of(Dialect dialect) {
  static const auto indexes = [] {
    std::array<Index, static_cast<std::size_t>(Dialect::xpu_smi) + 1> built;
    for (std::size_t i = 0; i < built.size(); ++i) built[i] = build_index(static_cast<Dialect>(i));
    return built;
  }();
  return indexes[static_cast<std::size_t>(dialect)];
}

/// A heading as words, with what stood in brackets apart.
struct Heading {
  std::vector<std::string_view> words;
  std::string_view bracketed;

  explicit Heading(std::string_view text) {
    text = trim(text);
    const std::size_t open = text.find_last_of("([");
    if (open != std::string_view::npos && (text.ends_with(')') || text.ends_with(']'))) {
      bracketed = trim(text.substr(open + 1, text.size() - open - 2));
      text = text.substr(0, open);
    }
    std::size_t start = 0;
    for (std::size_t i = 0; i <= text.size(); ++i) {
      const bool separates =
          i == text.size() || std::string_view(" _.-/:,").find(text[i]) != std::string_view::npos;
      const bool glued_percent = !separates && text[i] == '%';
      if (!separates && !glued_percent) continue;
      if (i > start) words.push_back(text.substr(start, i - start));
      start = glued_percent ? i : i + 1;
    }
  }

  /// The words from `begin` to `end` as they were written.
  std::string_view text(std::size_t begin, std::size_t end) const {
    if (begin == end) return {};
    return {words[begin].begin(), words[end - 1].end()};
  }
};

bool is_statistic(std::string_view word) {
  return word_index("mean avg average", name_key(word)).has_value();
}

bool is_prefix(std::string_view word) {
  return is_statistic(word) || word_index("dcgm fi dev prof gpu amd nvml in", name_key(word));
}

/// The match of the words from `begin` to `end`, if the rest is a unit of that column or nothing.
std::optional<ColumnMatch> match_words(const Heading& heading, std::size_t begin, std::size_t end,
                                       ColumnMatch match) {
  std::size_t last = heading.words.size();
  while (last > end && is_statistic(heading.words[last - 1])) --last;
  while (end < last && (is_statistic(heading.words[end]) || heading.words[end] == "in")) ++end;
  if (begin > 0 || end < heading.words.size()) ++match.rank;
  if (end == last) return match;
  const auto scale = unit_scale(match.spec->unit, heading.text(end, last));
  if (!scale) return std::nullopt;
  match.scale = *scale;
  match.has_unit = true;
  return match;
}

std::optional<ColumnMatch> match_heading(const Heading& heading, const Index& index) {
  const std::size_t size = heading.words.size();
  for (std::size_t begin = 0; begin < size; ++begin) {
    for (std::size_t end = size; end > begin; --end) {
      const auto found = index.find(name_key(heading.text(begin, end)));
      if (found == index.end()) continue;
      if (found->second.spec == nullptr) return std::nullopt;
      if (auto match = match_words(heading, begin, end, found->second)) return match;
    }
    if (!is_prefix(heading.words[begin])) break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<ColumnMatch> match_column(std::string_view heading, Dialect dialect) {
  constexpr std::size_t longest_name = 96;
  if (heading.size() > longest_name || std::ranges::none_of(heading, is_letter))
    return std::nullopt;
  if (name_key(heading).starts_with("dcgm")) dialect = Dialect::dcgm;
  const Heading parts(heading);
  auto match = match_heading(parts, index_of(dialect));
  if (!match) return std::nullopt;
  const Unit unit = match->spec->unit;
  // "GPU [%]" is no GPU's name.
  if (unit == Unit::text && !parts.bracketed.empty()) return std::nullopt;
  if (const auto scale = unit_scale(unit, parts.bracketed)) {
    match->scale = *scale;
    match->has_unit = true;
  } else if (unit != Unit::seconds && !parts.bracketed.empty() && !is_statistic(parts.bracketed)) {
    match->unknown_unit = parts.bracketed;
  }
  if (match->has_unit && match->proof == Proof::whole_numbers) match->proof = Proof::none;
  return match;
}

std::optional<Scale> heading_scale(std::string_view heading, Unit target) {
  const Heading parts(heading);
  if (!parts.bracketed.empty()) return unit_scale(target, parts.bracketed);
  std::size_t end = parts.words.size();
  while (end > 0 && is_statistic(parts.words[end - 1])) --end;
  for (std::size_t begin = std::max<std::size_t>(end, 4) - 3; begin < end; ++begin) {
    if (const auto scale = unit_scale(target, parts.text(begin, end))) return scale;
  }
  return std::nullopt;
}

}  // namespace wattbridge
