#include "core/units.hpp"

#include <array>
#include <string>

#include "core/spelling.hpp"

namespace wattbridge {
namespace {

struct Spelling {
  Unit target;
  std::string_view keys;  ///< As `name_key` writes them.
  Scale scale;
};

constexpr double kibi = 1024;
constexpr std::string_view percent_keys = "% pct percent percentage perc 0100";
constexpr std::string_view ratio_keys = "ratio fraction frac 01";

constexpr auto spellings = std::to_array<Spelling>({
    {Unit::seconds, "s sec secs second seconds", {}},
    {Unit::seconds, "ms msec millis milliseconds", {-3}},
    {Unit::seconds, "us usec micros microseconds", {-6}},
    {Unit::seconds, "ns nsec nanos nanoseconds", {-9}},
    {Unit::seconds, "m min mins minute minutes", {0, 60}},
    {Unit::seconds, "h hr hour hours", {0, 3600}},
    {Unit::seconds, "d day days", {0, 86400}},
    {Unit::seconds, "w week weeks", {0, 604800}},
    {Unit::watts, "w watt watts", {}},
    {Unit::watts, "mw mwatt mwatts milliwatt milliwatts", {-3}},
    {Unit::watts, "uw microwatt microwatts", {-6}},
    {Unit::watts, "kw kilowatt kilowatts", {3}},
    {Unit::joules, "j joule joules ws", {}},
    {Unit::joules, "mj millijoule millijoules", {-3}},
    {Unit::joules, "uj microjoule microjoules", {-6}},
    {Unit::joules, "kj kilojoules", {3}},
    {Unit::joules, "wh", {0, 3600}},
    {Unit::joules, "kwh", {3, 3600}},
    {Unit::ratio, ratio_keys, {}},
    {Unit::ratio, percent_keys, {-2}},
    {Unit::percent, percent_keys, {}},
    {Unit::percent, ratio_keys, {2}},
    {Unit::bytes_per_second, "b bs byte bytes bytess bytespers bytessec bytespersec", {}},
    {Unit::bytes_per_second, "bytespersecond bytesecond bps", {}},
    {Unit::bytes_per_second, "kb kbs kbps kbytes", {3}},
    {Unit::bytes_per_second, "mb mbs mbps mbytes", {6}},
    {Unit::bytes_per_second, "gb gbs gbps gbytes", {9}},
    {Unit::bytes_per_second, "kib kibs kibps", {0, kibi}},
    {Unit::bytes_per_second, "mib mibs mibps", {0, kibi* kibi}},
    {Unit::bytes_per_second, "gib gibs gibps", {0, kibi* kibi* kibi}},
    {Unit::bytes_per_second, "bits", {0, 0.125}},
    {Unit::bytes_per_second, "kbits", {3, 0.125}},
    {Unit::bytes_per_second, "mbits", {6, 0.125}},
    {Unit::bytes_per_second, "gbits", {9, 0.125}},
    {Unit::megahertz, "mhz", {}},
    {Unit::megahertz, "ghz", {3}},
    {Unit::megahertz, "khz", {-3}},
    {Unit::megahertz, "hz hertz", {-6}},
    // Every vendor's tool that says MB of memory means MiB.
    {Unit::mebibytes, "mib mb", {}},
    {Unit::mebibytes, "gib gb", {0, kibi}},
    {Unit::mebibytes, "kib kb", {0, 1 / kibi}},
    {Unit::mebibytes, "b byte bytes", {0, 1 / (kibi * kibi)}},
    {Unit::celsius, "c degc celsius celsiusdegree degreesc degreescelsius", {}},
    {Unit::celsius, "f degf fahrenheit", {0, 5.0 / 9, -160.0 / 9}},
    {Unit::celsius, "k kelvin", {0, 1, -273.15}},
});

/// "Mb/s" and "Gbps" count bits; only their letter case tells them from bytes.
bool counts_bits(std::string_view spelling) {
  return spelling.size() == 4 && std::string_view("KMG").find(spelling[0]) != std::string::npos &&
         (spelling.ends_with("b/s") || spelling.ends_with("bps"));
}

}  // namespace

std::optional<Scale> unit_scale(Unit target, std::string_view spelling) {
  std::string key = name_key(spelling);
  if (counts_bits(spelling)) key = key.substr(0, 1) + "bits";
  for (const Spelling& entry : spellings) {
    if (entry.target == target && word_index(entry.keys, key)) return entry.scale;
  }
  return std::nullopt;
}

std::string_view unit_choices(Unit target) {
  switch (target) {
    case Unit::seconds:
      return "s, ms, us, ns, min or h";
    case Unit::watts:
      return "W, mW, uW or kW";
    case Unit::joules:
      return "J, mJ, uJ, kJ, Wh or kWh";
    case Unit::ratio:
    case Unit::percent:
      return "ratio or percent";
    case Unit::bytes_per_second:
      return "B/s, kB/s, MB/s, GB/s, KiB/s, MiB/s, GiB/s or Mbit/s";
    case Unit::megahertz:
      return "MHz, GHz, kHz or Hz";
    case Unit::mebibytes:
      return "MiB, GiB, KiB or bytes";
    case Unit::celsius:
      return "C, F or K";
    default:
      return "no unit";
  }
}

}  // namespace wattbridge
