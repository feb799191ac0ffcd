#include "top/top.hpp"

#include <atomic>
#include <future>
#include <list>
#include <thread>

#include "io/signals.hpp"
#include "live/live_reader.hpp"
#include "signal/gaps.hpp"
#include "top/terminal.hpp"
#include "top/watcher.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::top {
namespace {

constexpr double timeout_s = 5;
constexpr Seconds stop_check{0.05};

void follow(Watcher& watcher, Seconds interval, const std::function<bool()>& stop) {
  using Clock = std::chrono::steady_clock;
  while (!stop()) {
    const auto next = Clock::now() + interval;
    watcher.poll();
    while (!stop() && Clock::now() < next)
      std::this_thread::sleep_for(std::min<Seconds>(next - Clock::now(), stop_check));
  }
}

}  // namespace

std::optional<View> run_top(const TopOptions& options) {
  validate_interval(options.interval);
  if (!options.exporters.empty() && options.source != SourceKind::best)
    throw UsageError("--source and --exporter name different feeds", "Give one of them");
  const SignalCatcher signals;
  std::atomic<bool> has_ended = false;
  const auto stop = [&] { return has_ended || signals.caught() != 0; };
  const double interval_s = options.interval.count();
  std::list<Watcher> watchers;
  for (const std::string& url :
       options.exporters.empty() ? std::vector<std::string>(1) : options.exporters) {
    watchers.emplace_back(
        url, options.source,
        FeedOptions{.interval_s = interval_s, .timeout_s = timeout_s, .stop = stop},
        serve::FleetOptions{.models = options.models,
                            .gpu = options.gpu,
                            .rules = {.spread_idle = options.spread_idle,
                                      .max_step_s = longest_step_s(interval_s) + timeout_s},
                            .recalibrate = false});
  }
  const auto current = [&] {
    View view;
    for (const Watcher& watcher : watchers) watcher.add_to(view);
    return view;
  };

  const std::unique_ptr<Terminal> terminal = options.once ? nullptr : Terminal::open();
  // Each feed has a thread, so that a slow one holds up neither the others nor the keys.
  std::vector<std::future<void>> threads;
  threads.reserve(watchers.size());
  for (Watcher& watcher : watchers) {
    threads.push_back(std::async(std::launch::async, [&, own = &watcher] {
      if (!terminal) return own->poll();
      try {
        follow(*own, options.interval, stop);
      } catch (...) {
        has_ended = true;
        throw;
      }
    }));
  }
  if (terminal) {
    terminal->show(current, stop);
    has_ended = true;
  }
  for (auto& thread : threads) thread.get();
  return terminal ? std::nullopt : std::optional(current());
}

}  // namespace wattbridge::top
