#include "signal/mig.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "core/columns.hpp"
#include "core/few.hpp"
#include "core/spelling.hpp"
#include "core/text.hpp"
#include "signal/series_tracker.hpp"
#include "signal/stage.hpp"
#include "wattbridge/gpu.hpp"

namespace wattbridge {
namespace {

constexpr ReadReport::Change rebuilt_boards = {
    .verb = "rebuilt", .noun = "board row", .rest = "from slices", .is_routine = true};
constexpr ReadReport::Change moved_copies = {.verb = "moved",
                                             .noun = "power reading",
                                             .rest = "from slices to their board, to count it once",
                                             .is_routine = true};

/// The number in the part of a profile that ends in `suffix`: 20 for "gb" in "3g.20gb+me".
double profile_number(std::string_view profile, std::string_view suffix) {
  for (const std::string_view part : split(profile.substr(0, profile.find_first_of("+-")), '.')) {
    int number = 0;
    const char* end = std::from_chars(part.begin(), part.end(), number).ptr;
    if (number > 0 && std::string_view(end, part.end()) == suffix) return number;
  }
  return missing;
}

struct BoardRows {
  std::vector<std::size_t> own_rows;
  std::vector<std::size_t> slice_rows;
};

std::vector<BoardRows> group_by_board(const Samples& samples, bool by_time) {
  const std::vector<double> times =
      by_time ? row_times(samples) : std::vector(samples.size(), missing);
  BoardRegistry registry;
  const std::vector<std::uint32_t> names = registry.identify(samples);
  std::map<std::tuple<double, std::uint32_t, std::string_view>, std::size_t> numbers;
  std::vector<BoardRows> boards;
  for (std::size_t row = 0; row < samples.size(); ++row) {
    const auto [entry, added] =
        numbers.try_emplace({is_missing(times[row]) ? -1 : times[row], registry[names[row]]->id,
                             samples.text_at(column::run, row)},
                            boards.size());
    if (added) boards.emplace_back();
    BoardRows& board = boards[entry->second];
    (samples.text_at(column::slice, row).empty() ? board.own_rows : board.slice_rows)
        .push_back(row);
  }
  return boards;
}

class Rebuilder {
 public:
  Rebuilder(Samples& samples, ReadReport& report)
      : samples_(samples), report_(report), names_(samples.column_names()) {}

  /// Adds the board's rows to `order`, its own first.
  void rebuild(BoardRows& board, std::vector<std::size_t>& order) {
    if (!board.slice_rows.empty()) {
      if (board.own_rows.empty()) board.own_rows.push_back(add_row(board.slice_rows));
      fill(board.own_rows[0], board.slice_rows);
    }
    order.insert(order.end(), board.own_rows.begin(), board.own_rows.end());
    order.insert(order.end(), board.slice_rows.begin(), board.slice_rows.end());
  }

 private:
  std::size_t add_row(std::span<const std::size_t> slices) {
    const std::size_t row = samples_.size();
    samples_.resize(row + 1);
    for (const auto name : {column::cluster, column::host, column::gpu, column::device,
                            column::device_uuid, column::run, column::workload}) {
      if (!samples_.has(name)) continue;
      TextColumn& text = samples_.add_text(name);
      const std::uint32_t code = text.codes()[slices[0]];
      const auto agrees = [&](std::size_t slice) { return text.codes()[slice] == code; };
      if (std::ranges::all_of(slices, agrees)) text.set_code(row, code);
    }
    report_.count(rebuilt_boards);
    return row;
  }

  /// One row for each slice, of which pods that share it have several.
  std::vector<SliceRow> distinct(std::span<const std::size_t> slices) {
    std::vector<SliceRow> found;
    std::set<std::string_view> seen;
    for (const std::size_t row : slices) {
      const auto [entry, added] = sizes_.try_emplace(kinds_.of_row[row]);
      if (added) {
        entry->second = slice_size(samples_.text_at(column::gpu, row),
                                   samples_.text_at(column::slice_profile, row));
      }
      if (seen.insert(samples_.text_at(column::slice, row)).second)
        found.push_back({row, entry->second});
    }
    return found;
  }

  void fill(std::size_t board, std::span<const std::size_t> slices) {
    const auto parts = distinct(slices);
    for (const std::string& name : names_) {
      const ColumnSpec* spec = find_column(name);
      if (spec == nullptr || spec->unit == Unit::text) continue;
      const auto values = samples_.add_numbers(name);
      if (is_missing(values[board])) values[board] = value_of_board(*spec, values, parts);
      // Lines that were stamped one by one are still one sample.
      if (spec->role == Role::time) {
        for (const std::size_t row : slices) values[row] = values[board];
      }
      if (name == column::power || name == column::energy) clear(values, slices, name);
    }
  }

  void clear(std::span<double> values, std::span<const std::size_t> slices, std::string_view name) {
    for (const std::size_t row : slices) {
      if (name == column::power && !is_missing(values[row])) report_.count(moved_copies);
      values[row] = missing;
    }
  }

  Samples& samples_;
  ReadReport& report_;
  std::vector<std::string> names_;
  RowKeys kinds_{samples_, std::array{column::gpu, column::slice_profile}};
  std::map<std::uint32_t, SliceSize> sizes_;
};

void rebuild(Samples& samples, ReadReport& report, bool by_time) {
  const TextColumn* slices = samples.text(column::slice);
  if (slices == nullptr || slices->dictionary().size() == 1) return;
  Rebuilder rebuilder(samples, report);
  std::vector<std::size_t> order;
  for (BoardRows& board : group_by_board(samples, by_time)) rebuilder.rebuild(board, order);
  samples = samples.select(order);
}

class BoardStage : public Stage {
 public:
  BoardStage(std::unique_ptr<SampleReader> source, bool batch_is_scrape, ReadContext& context)
      : Stage(std::move(source)), batch_is_scrape_(batch_is_scrape), context_(&context) {}

  bool next(Samples& batch) override {
    if (context_->is_raw) return source().next(batch);
    if (batch_is_scrape_) {
      if (!source().next(batch)) return false;
      rebuild_boards(batch, context_->report);
      return true;
    }
    for (bool more = true; more;) {
      more = source().next(batch);
      if (more) held_.append(batch);
      batch = take_samples(!more);
      if (!batch.empty()) return true;
    }
    return false;
  }

 private:
  /// A sample ends where the time moves on, or where a board or slice comes round again.
  Samples take_samples(bool at_end) {
    const std::vector<double> times = row_times(held_);
    Samples taken;
    std::vector<std::size_t> rows;

    const std::vector<std::string> names = held_.column_names();
    const RowKeys keys(held_, std::vector<std::string_view>(names.begin(), names.end()));
    std::set<std::uint32_t> seen;
    for (std::size_t row = 0; row < held_.size(); ++row) {
      const std::uint32_t key = keys.of_row[row];
      if (!rows.empty() && (seen.contains(key) || rows.size() == max_sample_rows ||
                            std::abs(times[row] - times[rows[0]]) > same_sample_s)) {
        add_sample(rows, taken);
        seen.clear();
      }
      seen.insert(key);
      rows.push_back(row);
    }
    if (at_end && !rows.empty()) add_sample(rows, taken);
    held_ = held_.select(rows);
    return taken;
  }

  void add_sample(std::vector<std::size_t>& rows, Samples& taken) {
    Samples sample = held_.select(rows);
    rebuild(sample, context_->report, false);
    taken.append(sample);
    rows.clear();
  }

  static constexpr std::size_t max_sample_rows = 100'000;

  bool batch_is_scrape_;
  ReadContext* context_;
  Samples held_;
};

}  // namespace

double SliceSize::weight(const ColumnSpec& counter) const {
  if (counter.unit == Unit::mebibytes) return 1;
  if (!counter.is_activity()) return missing;
  const std::string_view name = counter.name;
  return name == "dram_active" || name == "mem_util" || name == "l2_active" ? memory : compute;
}

double value_of_board(const ColumnSpec& spec, std::span<const double> values,
                      std::span<const SliceRow> slices) {
  if (slices.empty()) return missing;
  if (spec.unit == Unit::bit_mask) return values[slices[0].row];
  // Each slice repeats the traffic of its board's links.
  if (is_missing(SliceSize{1, 1}.weight(spec)) || spec.unit == Unit::bytes_per_second) {
    Few<std::size_t, 8> rows;
    for (const SliceRow& slice : slices) rows.push_back(slice.row);
    return mean_of(values, {rows.data(), rows.size()});
  }
  double sum = 0;
  for (const auto& [row, size] : slices) sum += size.weight(spec) * values[row];
  return sum > spec.max ? missing : sum;
}

SliceSize slice_size(std::string_view gpu, std::string_view profile) {
  if (profile.starts_with("1/")) {
    const double share = 1 / profile_number(profile.substr(2), "");
    return {share, share};
  }
  const double slices = profile_number(profile, "g");
  const std::string key = name_key(gpu);
  const auto is = [&](std::string_view model) { return key.find(model) != std::string::npos; };
  double all_slices = key.ends_with("a30") || is("rtxpro6000") ? 4 : 7;
  if (is("rtxpro5000") || is("rtxpro4500")) all_slices = 2;
  if (!(slices <= all_slices)) return {};
  if (all_slices != 7) return {slices / all_slices, slices / all_slices};

  // Memory goes in eighths, and 3g and 7g get one more than their name says.
  constexpr double parts = 8;
  double memory = slices + (slices == 3 || slices == 7 ? 1 : 0);
  const CatalogueEntry* entry = lookup_gpu(gpu);
  double board_gb = entry != nullptr ? entry->gpu.memory_gb.value_or(missing) : missing;
  if (is("b300")) board_gb = 268;
  if (is("gh200144g")) board_gb = 144;
  if (slices == 1 && std::round(parts * profile_number(profile, "gb") / board_gb) == 2) memory = 2;
  return {slices / all_slices, memory / parts};
}

void rebuild_boards(Samples& scrapes, ReadReport& report) { rebuild(scrapes, report, true); }

std::unique_ptr<SampleReader> with_rebuilt_boards(std::unique_ptr<SampleReader> source,
                                                  bool batch_is_scrape, ReadContext& context) {
  return std::make_unique<BoardStage>(std::move(source), batch_is_scrape, context);
}

}  // namespace wattbridge
