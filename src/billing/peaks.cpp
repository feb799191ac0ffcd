#include "billing/peaks.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "core/throttle_reasons.hpp"
#include "numeric/statistics.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::billing {
namespace {

// 1.6 GB of them, or a month of 2,000 hosts by the minute.
constexpr std::size_t max_windows = 100'000'000;
// A board that is held back hovers a little under its limit.
constexpr double share_at_limit = 0.97;

struct Power {
  std::vector<double> watts{};
  double joules = 0;
  double seconds = 0;
  double peak_w = missing;
  double peak_at_s = missing;
  bool is_peak_whole = false;

  /// A window at the edge of the data may be a moment long, and then counts only for want of
  /// others.
  void add(double start_s, double window_j, double covered_s, bool is_whole) {
    joules += window_j;
    seconds += covered_s;
    if (is_whole && !is_peak_whole)
      *this = {.joules = joules, .seconds = seconds, .is_peak_whole = true};
    if (is_whole != is_peak_whole) return;
    if (watts.emplace_back(window_j / covered_s) <= peak_w * (1 + 1e-9)) return;
    peak_w = watts.back();
    peak_at_s = start_s;
  }
};

void check_size(std::size_t blocks) {
  if (blocks * Peaks::block_size > max_windows) {
    throw Error("the peaks need more than " + count_of(max_windows, "mean"),
                "Pass a longer --peak-window");
  }
}

/// Returns how many blocks were new.
std::size_t add_host(Peaks::Host& to, const Peaks::Host& from, const std::string& prefix = {}) {
  const std::size_t before = to.blocks.size();
  for (const auto& [number, block] : from.blocks) {
    Peaks::Block& sums = to.blocks[number];
    for (std::size_t k = 0; k < block.size(); ++k) sums[k].add(block[k]);
  }
  for (const auto& [start_s, sockets] : from.periods) {
    for (const auto& [name, own] : sockets) {
      Peaks::Socket& sum = to.periods[start_s][prefix + name];
      sum = {std::fmax(sum.limit_w, own.limit_w), sum.seconds + own.seconds,
             sum.at_limit_s + own.at_limit_s, sum.seen, own.is_placed};
      sum.seen.add(own.seen);
    }
  }
  return to.blocks.size() - before;
}

bool has_place(const BoardName& board) { return !board.host.empty() && !board.device.empty(); }

/// Boards that name no place on a host are told apart by their first run and name.
std::string socket_name(const timeline::Timeline& timeline, const BoardName& board) {
  if (has_place(board)) return board.device;
  return board.key() + '/' + timeline.holding_at(0).run;
}

/// The most that some sockets have at once of a figure. It is missing if any of them lacks it.
template <class Figure>
double most_at_once(const Peaks::Sockets& sockets, const Figure& figure_of) {
  double sum = 0;
  std::multimap<std::pair<double, bool>, double> changes;
  for (const auto& [name, own] : sockets) {
    const double figure = figure_of(own);
    if (own.is_placed || is_missing(figure)) {
      sum += figure;
    } else {
      changes.insert({{{own.seen.start_s, true}, figure}, {{own.seen.end_s, false}, -figure}});
    }
  }
  double most = sum;
  for (const auto& [time, change] : changes) most = std::max(most, sum += change);
  return most;
}

void add_heat(Peaks& peaks, const timeline::Timeline& timeline, const energy::Ledger& ledger) {
  static const timeline::Slot temperature = timeline::slot_of("gpu_temp_c");
  const auto reasons = timeline.moments[timeline::slot::throttle_reasons];
  if (reasons.empty() || ledger.steps().empty()) return;
  const BoardName& board = *ledger.holding(ledger.steps().back()).board;
  Peaks::Heat& heat = peaks.heat[board.key()];
  heat.board = board;
  for (const energy::Step& step : ledger.steps()) {
    const std::size_t moment = ledger.reading(step).moment;
    if (step.is_unseen || is_missing(reasons[moment])) continue;
    heat.seconds += step.seconds();
    if (!is_slowed_for_heat(reasons[moment])) continue;
    heat.hot_s += step.seconds();
    heat.highest_c = std::fmax(heat.highest_c, timeline.moments.at(temperature, moment));
  }
}

void add_rows(const std::string& name, const Peaks::Host& host, const Period& seen,
              const PeakRules& rules, BillTable& table) {
  std::map<double, Power> powers;
  for (const auto& [number, block] : host.blocks) {
    for (std::int64_t k = 0; k < Peaks::block_size; ++k) {
      const double covered_s = block[k].to_s - block[k].from_s;
      if (covered_s <= 0) continue;
      const double start_s = static_cast<double>(number * Peaks::block_size + k) * rules.window_s;
      powers[std::prev(host.periods.upper_bound(start_s))->first].add(
          start_s + block[k].from_s, block[k].joules, covered_s, 2 * covered_s >= rules.window_s);
    }
  }
  const energy::PeriodNames& periods = rules.periods;
  for (const auto& [period_start_s, power] : powers) {
    const Peaks::Sockets& sockets = host.periods.at(period_start_s);
    Peaks::Socket all{most_at_once(sockets, [](const Peaks::Socket& own) { return own.limit_w; })};
    for (const auto& [socket, own] : sockets) {
      all.seconds += own.seconds;
      all.at_limit_s += own.at_limit_s;
    }
    const std::size_t row = table.rows.size();
    table.rows.resize(row + 1);
    const auto [start, end] = periods.of(period_start_s);
    const auto time_text = [&](double time_s) {
      return energy::local_time_text(std::round(time_s), periods.zone);
    };
    for (const auto& [column, text] : {std::pair(column::host, name),
                                       {energy::period_start_column, start},
                                       {energy::period_end_column, end},
                                       {"peak_at", time_text(power.peak_at_s)},
                                       {"first_seen", time_text(seen.start_s)},
                                       {"last_seen", time_text(seen.end_s)}}) {
      table.rows.add_text(column).set(row, text);
    }
    const energy::Figures figures = {
        {"gpus", most_at_once(sockets, [](const Peaks::Socket&) { return 1.0; })},
        {"mean_total_w", power.joules / power.seconds},
        {"p99_total_w", quantile(power.watts, 0.99)},
        {"peak_total_w", power.peak_w},
        {"limit_total_w", all.limit_w},
        {"headroom_w", all.limit_w - power.peak_w},
        {"at_limit_percent", all.seconds > 0 ? 100 * all.at_limit_s / all.seconds : missing}};
    for (const auto& [column, value] : figures) table.rows.add_numbers(column)[row] = value;
  }
}

}  // namespace

void Peaks::Window::add(const Window& other) {
  *this = {joules + other.joules, std::min(from_s, other.from_s), std::max(to_s, other.to_s)};
}

void Peaks::Socket::add(const Period& time, double own_limit_w, bool is_judged, bool is_at_limit) {
  limit_w = own_limit_w;
  seen.add(time);
  if (is_judged) seconds += time.seconds();
  if (is_at_limit) at_limit_s += time.seconds();
}

void Peaks::add(const timeline::Timeline& timeline, const energy::Ledger& ledger,
                const PeakRules& rules) {
  add_heat(*this, timeline, ledger);
  // What was last written to.
  const BoardName* board = nullptr;
  Host* host = nullptr;
  Period period{0, 0};
  Socket* socket = nullptr;
  std::int64_t number = -1;
  Block* block = nullptr;
  for (const energy::Step& step : ledger.steps()) {
    if (step.source == energy::Source::none) continue;
    if (const BoardName* now = ledger.holding(step).board.get(); std::exchange(board, now) != now) {
      host = &hosts[board->host];
      period = {0, 0};
      number = -1;
    }
    const energy::Reading& reading = ledger.reading(step);
    const double limit_w = is_missing(reading.limit_w) ? reading.tdp_w : reading.limit_w;
    const double watts = step.watts();
    const double reasons =
        step.is_unseen ? missing
                       : timeline.moments.at(timeline::slot::throttle_reasons, reading.moment);
    const bool is_judged = !is_missing(limit_w) || !is_missing(reasons);
    const bool is_at_limit = is_at_power_cap(reasons) || watts >= share_at_limit * limit_w;
    for (auto window = static_cast<std::int64_t>(step.start_s / rules.window_s);
         static_cast<double>(window) * rules.window_s < step.end_s; ++window) {
      const double start_s = static_cast<double>(window) * rules.window_s;
      if (!period.holds(start_s)) {
        period = energy::period_at(start_s, rules.periods.every, rules.periods.zone);
        socket = &host->periods[period.start_s][socket_name(timeline, *board)];
        socket->is_placed = has_place(*board);
      }
      if (std::exchange(number, window / block_size) != window / block_size) {
        const auto [entry, is_new] = host->blocks.try_emplace(number);
        block = &entry->second;
        if (is_new) check_size(++blocks);
      }
      const double from_s = std::max(step.start_s - start_s, 0.0);
      const double to_s = std::min(step.end_s - start_s, rules.window_s);
      (*block)[window % block_size].add(
          {watts * (to_s - from_s), static_cast<float>(from_s), static_cast<float>(to_s)});
      socket->add({start_s + from_s, start_s + to_s}, limit_w, is_judged, is_at_limit);
    }
  }
}

void Peaks::merge(Peaks&& other) {
  for (const auto& [name, host] : std::exchange(other.hosts, {}))
    check_size(blocks += add_host(hosts[name], host));
  for (const auto& [key, own] : other.heat) {
    if (own.hot_s == 0) continue;
    Heat& sum = heat[key];
    sum = {own.board, sum.seconds + own.seconds, sum.hot_s + own.hot_s,
           std::fmax(sum.highest_c, own.highest_c)};
  }
}

BillTable Peaks::hot_boards() const {
  std::multimap<double, const Heat*, std::greater<>> ranked;
  for (const auto& [key, own] : heat) ranked.emplace(own.hot_s, &own);
  BillTable table{
      Samples(ranked.size()),
      {"host", "gpu", "device", "device_uuid", "hot_hours", "hot_percent", "highest_temp_c"}};
  std::size_t row = 0;
  for (const auto& [hot_s, own] : ranked) {
    for (const auto& [name, member] : board_fields)
      table.rows.add_text(name).set(row, own->board.*member);
    table.rows.add_numbers("hot_hours")[row] = hot_s / 3600;
    table.rows.add_numbers("hot_percent")[row] = 100 * hot_s / own->seconds;
    table.rows.add_numbers("highest_temp_c")[row++] = own->highest_c;
  }
  return table;
}

BillTable Peaks::table(const PeakRules& rules, const energy::Findings& findings) const {
  BillTable table{.columns = {"host", "period_start", "period_end", "gpus", "mean_total_w",
                              "p99_total_w", "peak_total_w", "peak_at", "limit_total_w",
                              "headroom_w", "at_limit_percent", "first_seen", "last_seen"}};
  Host all;
  for (const auto& [name, host] : hosts) add_host(all, host, name + '/');
  add_rows("", all, findings.span, rules, table);
  for (const auto& [name, host] : hosts) {
    const auto seen = findings.hosts.find(name);
    if (!name.empty())
      add_rows(name, host, seen != findings.hosts.end() ? seen->second.seen : findings.span, rules,
               table);
  }
  return table;
}

}  // namespace wattbridge::billing
