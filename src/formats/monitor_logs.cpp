#include "formats/monitor_logs.hpp"

#include <algorithm>
#include <array>
#include <deque>

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "formats/csv.hpp"

namespace wattbridge {
namespace {

constexpr ReadReport::Change other_measurements = {
    .verb = "skipped", .noun = "line", .rest = "about no GPU", .is_routine = true};
constexpr ReadReport::Change damaged_samples = {"skipped", "damaged sample", ""};
constexpr std::string_view query_gpu =
    "Log with nvidia-smi --query-gpu=timestamp,index,name,power.draw,utilization.gpu "
    "--format=csv -l 1";

/// A monitor that is stopped leaves half a sample, so as in other vendors' logs this is no error
/// unless the user asks for one.
void reject_sample(const LineReader& lines, std::string_view cause, ReadContext& context) {
  const Error error = lines.error(cause, "Remove the sample, or pass --on-invalid missing");
  context.report.refuse_or_count(damaged_samples, error,
                                 context.options.on_invalid == OnInvalid::error);
}

/// Cuts at each `separator` that is neither escaped nor in quotes.
Cells split_unescaped(std::string_view text, char separator) {
  Cells parts;
  bool in_quotes = false;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') in_quotes = !in_quotes;
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == separator && !in_quotes) {
      parts.push_back(text.substr(start, at - start));
      start = at + 1;
    }
  }
  parts.push_back(text.substr(start));
  return parts;
}

/// InfluxDB's line protocol: MEASUREMENT,TAG=TEXT FIELD=VALUE,FIELD=VALUE TIME.
Cells influx_parts(std::string_view line) {
  if (line.starts_with("> ")) line.remove_prefix(2);  // As `telegraf --test` prints it.
  Cells parts = split_unescaped(trim(line), ' ');
  const bool fits = parts.size() == 3 && contains(parts[1], "=") && is_digits(parts[2]) &&
                    !parts[0].empty() && is_letter(parts[0][0]) && !contains(parts[0], "{");
  return fits ? parts : Cells();
}

void add_influx_pairs(std::string_view text, Record& record) {
  for (const std::string_view pair : split_unescaped(text, ',')) {
    if (!contains(pair, "=")) continue;
    std::string value(pair.substr(pair.find('=') + 1));
    std::erase_if(value, [](char c) { return c == '\\' || c == '"'; });
    if (value.ends_with('i') && is_digits(value.substr(0, value.size() - 1))) value.pop_back();
    record.emplace_back(pair.substr(0, pair.find('=')), std::move(value));
  }
}

bool read_influx(LineReader& lines, Record& record, ReadContext& context) {
  for (std::string_view line; lines.next(line);) {
    if (trim(line).empty() || line.starts_with('#')) continue;
    const Cells parts = influx_parts(line);
    if (parts.empty() && context.options.on_invalid != OnInvalid::as_missing) {
      throw lines.error(in_quotes(line) + " is not in InfluxDB's line protocol, with a time",
                        "Remove the line, or pass --on-invalid missing to skip it");
    }
    const std::string name = lower_case(line.substr(0, line.find(',')));
    if (parts.empty() ||
        !(contains(name, "smi") || contains(name, "gpu") || contains(name, "nvidia"))) {
      context.report.count(other_measurements);
      continue;
    }
    record.emplace_back("timestamp", parts[2]);
    add_influx_pairs(parts[0], record);
    add_influx_pairs(parts[1], record);
    return true;
  }
  return false;
}

/// Each line starts with its kind and a time: 01 GPUs, 02 headings, 03 a unit, 80 a sample.
class AfterburnerReader {
 public:
  explicit AfterburnerReader(ReadContext& context) : context_(&context) {}

  bool operator()(LineReader& lines, Record& record) {
    CellSplitter splitter(',');
    for (std::string_view line; lines.next(line);) {
      if (trim(line).empty()) continue;
      if (!splitter.split(line) || splitter.cells().size() < 3 || !is_digits(splitter.cells()[0])) {
        reject_sample(lines, in_quotes(line) + " is no line of Afterburner's", *context_);
        continue;
      }
      const Cells& cells = splitter.cells();
      if (cells[0] == "01") gpu_ = cells.size() == 3 ? cells[2] : "";
      if (cells[0] == "02") {
        headings_.assign(cells.begin() + 2, cells.end());
        units_ = 0;
      }
      if (cells[0] == "03" && cells.size() > 3 && units_ < headings_.size()) add_unit(cells[3]);
      if (cells[0] != "80") continue;
      if (cells.size() != headings_.size() + 2) {
        reject_sample(lines, "the row does not have one value for each heading", *context_);
        continue;
      }
      fill(cells, lines, record);
      return true;
    }
    return false;
  }

 private:
  void add_unit(std::string_view unit) {
    std::string& heading = headings_[units_++];
    // Those with no unit are flags, such as "Power limit".
    const bool is_share = unit == "%" && contains(lower_case(heading), "power");
    has_power_share_ = has_power_share_ || is_share;
    has_watts_ = has_watts_ || (unit == "W" && !heading.starts_with("CPU"));
    heading = unit.empty() || is_share ? "" : fmt::format("{} [{}]", heading, unit);
  }

  void fill(const Cells& cells, const LineReader& lines, Record& record) const {
    if (has_power_share_ && !has_watts_) {
      throw lines.error("Afterburner logged power in percent of the limit, not in watts",
                        "Tick Power, and not only Power percent, on its Monitoring tab");
    }
    // Its dates always have the day first, which points say.
    std::ranges::replace(record.emplace_back("timestamp", cells[1]).second, '-', '.');
    record.emplace_back("gpu", gpu_);
    for (std::size_t k = 0; k < headings_.size(); ++k) {
      if (!headings_[k].empty()) record.emplace_back(headings_[k], cells[k + 2]);
    }
  }

  ReadContext* context_;
  std::string gpu_;
  std::vector<std::string> headings_;
  std::size_t units_ = 0;
  bool has_power_share_ = false;
  bool has_watts_ = false;
};

/// The boxes that nvidia-smi draws, with a date above each and two lines for each GPU:
///
///     |   0  Tesla T4       On  | 00000000:00:1E.0 Off |          0 |
///     | N/A  50C  P0  60W / 70W |   900MiB / 15360MiB |  95% Default |
class SmiBoxReader {
 public:
  explicit SmiBoxReader(ReadContext& context) : context_(&context) {}

  bool operator()(LineReader& lines, Record& record) {
    constexpr std::size_t most_in_a_second = 10'000;
    for (bool more = true; more && ready_.empty();) {
      Record next;
      more = read_gpu(lines, next);
      if (!second_.empty() &&
          (!more || next[0] != second_[0].second[0] || second_.size() == most_in_a_second))
        spread_second();
      if (more) second_.emplace_back(box_, std::move(next));
    }
    if (ready_.empty()) return false;
    record = std::move(ready_.front());
    ready_.pop_front();
    return true;
  }

 private:
  /// The dates have whole seconds, so the boxes that share one are spread over it.
  void spread_second() {
    const std::size_t first = second_.front().first;
    const std::size_t boxes = second_.back().first - first + 1;
    for (auto& [box, record] : std::exchange(second_, {})) {
      std::string& time = record[0].second;
      if (const std::size_t colon = time.rfind(':');
          box > first && colon != npos && !contains(time, ".")) {
        time.insert(std::min(colon + 3, time.size()),
                    fmt::format(".{:06}", (box - first) * 1'000'000 / boxes));
      }
      ready_.push_back(std::move(record));
    }
  }

  bool read_gpu(LineReader& lines, Record& record) {
    for (std::string_view line; lines.next(line);) {
      const auto boxes = split(trim(line), '|');
      if (boxes.size() == 1 && parse_time(trim(line)).kind == ParsedTime::Kind::local) {
        time_ = line;
        ++box_;
      }
      if (trim(line).empty()) continue;
      const Cells left = boxes.size() == 5 ? words_of(boxes[1]) : Cells();
      const bool has_readings = left.size() == 6 && left[4] == "/";
      if (has_readings == device_.empty()) reject_half(lines);
      if (left.size() >= 3 && is_digits(left[0]) && contains(boxes[2], ":")) {
        take_name(left);
      } else if (has_readings && !device_.empty()) {
        record = {{"timestamp", std::string(trim(time_))},
                  {"device", std::exchange(device_, "")},
                  {"gpu", gpu_},
                  {"gpu_temp_c", value(left[1])},
                  {"power_w", value(left[3])},
                  {"power_limit_w", value(left[5])},
                  {"fb_used_mib", value(boxes[2])},
                  {"gpu_util", value(boxes[3])}};
        return true;
      }
    }
    if (!device_.empty()) reject_half(lines);
    return false;
  }

  void reject_half(const LineReader& lines) {
    device_.clear();
    reject_sample(lines, "a GPU needs a line with its name and then one with its readings",
                  *context_);
  }

  static Cells words_of(std::string_view text) {
    CellSplitter splitter(' ');
    splitter.split(text);
    return splitter.cells();
  }

  /// The first word, unless that is "N/A" or "ERR!".
  static std::string value(std::string_view text) {
    const Cells words = words_of(text);
    return words.empty() || !is_digit(words[0][0]) ? "N/A" : std::string(words[0]);
  }

  void take_name(const Cells& words) {
    device_ = words[0];
    gpu_ = trim({words[1].begin(), words.back().begin()});
    if (contains(gpu_, "...")) gpu_.clear();
  }

  ReadContext* context_;
  std::string time_;
  std::size_t box_ = 0;
  std::vector<std::pair<std::size_t, Record>> second_;  ///< Each with its box.
  std::deque<Record> ready_;
  std::string device_;
  std::string gpu_;
};

struct KnownOutput {
  std::string_view mark;
  std::string_view what;
  std::string_view cure;
  std::string_view also{};  ///< A second mark that the line must have.
};

constexpr auto known_outputs = std::to_array<KnownOutput>({
    {"=NVSMI LOG=", "the output of nvidia-smi -q", query_gpu},
    {"<nvidia_smi_log>", "the output of nvidia-smi -q -x", query_gpu},
    {" GR3D_FREQ ", "the output of tegrastats, where a Jetson's rails feed more than its GPU",
     "Write the rail that you mean to a CSV file, as timestamp,power_mw"},
    {"= ROCm System Management Interface =", "the screen output of rocm-smi",
     "Log with amd-smi metric --power --usage --csv -w 1"},
    {"emissions", "a summary by CodeCarbon, with a row for each whole run",
     "Its column gpu_energy has the GPUs' kWh already. For samples, log with nvidia-smi",
     "gpu_energy"},
});

}  // namespace

std::optional<MonitorFormat> find_monitor_format(std::string_view line, ReadContext& context) {
  if (line.starts_with("00,") && contains(line, "Hardware monitoring log")) {
    return MonitorFormat{"an Afterburner log", AfterburnerReader(context)};
  }
  if (line.starts_with("| NVIDIA-SMI "))
    return MonitorFormat{"nvidia-smi -l", SmiBoxReader(context)};
  if (influx_parts(line).empty()) return std::nullopt;
  return MonitorFormat{"InfluxDB line protocol", [&context](LineReader& lines, Record& record) {
                         return read_influx(lines, record, context);
                       }};
}

void refuse_known_output(std::string_view line, const std::string& name) {
  for (const KnownOutput& output : known_outputs) {
    if (contains(line, output.mark) && contains(line, output.also)) {
      throw Error(fmt::format("{}: this is {}", name, output.what), output.cure);
    }
  }
}

}  // namespace wattbridge
