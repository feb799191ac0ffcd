#include "serve/daemon.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include <malloc.h>

#include "io/signals.hpp"
#include "live/http/feeds.hpp"
#include "serve/service.hpp"
#include "signal/gaps.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::serve {
namespace {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::duration<double>;

constexpr Duration signal_check{0.1};

double seconds_since_1970() {
  return Duration(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// A poll's pages are most of the memory in use, and glibc would hold on to them once freed.
void return_freed_memory() {
#ifdef __GLIBC__
  ::mallopt(M_MMAP_THRESHOLD, 1 << 20);
  ::malloc_trim(0);
#endif
}

void validate(const DaemonOptions& options) {
  for (const double seconds : {options.interval_s, options.timeout_s}) {
    if (!(seconds >= 0.01 && seconds <= 3600)) {
      throw UsageError("--interval and --timeout must be from 10ms to 1h");
    }
  }
  if (!options.watch && !options.fleet.state_folder.empty()) {
    throw UsageError("--source none watches no GPU, so there is nothing to keep in --state",
                     "To serve the models of a state folder, pass them with --model");
  }
  const bool is_local = options.source != SourceKind::best;
  if (!options.exporter_url.empty() && (is_local || !options.watch)) {
    throw UsageError("--source and --exporter name different feeds", "Give one of them");
  }
  if (!options.labels.empty() && options.exporter_url.empty()) {
    throw UsageError("--keep names a label of an exporter, and there is no --exporter");
  }
  if (options.fleet.rules.stale_after_s < options.interval_s) {
    throw UsageError("--stale-after is shorter than --interval",
                     "Make it at least twice the time between Prometheus's scrapes, too");
  }
}

Feed open_feed(const DaemonOptions& options, const FeedOptions& feed) {
  if (!options.watch) return {};
  if (!options.exporter_url.empty()) return exporter_feed(options.exporter_url, feed);
  try {
    return local_feed(options.source, feed);
  } catch (const Error& error) {
    throw Error(error.cause(), std::string(error.hint()) +
                                   "\n  To answer requests with no GPU, pass --source none");
  }
}

}  // namespace

void run_daemon(DaemonOptions options) {
  validate(options);
  options.fleet.rules.max_step_s =
      std::max(longest_step_s(options.interval_s), options.interval_s + options.timeout_s);
  const Log log = options.fleet.log;
  const SignalCatcher signals;
  const auto stopping = [&] { return signals.caught() != 0; };
  // A read that a signal cuts short is no fault.
  options.fleet.log = [&](const std::string& line) {
    if (!stopping()) log(line);
  };

  const FeedOptions feed{options.interval_s, options.timeout_s, stopping, log, options.labels};
  Feed opened = open_feed(options, feed);
  Service service(std::move(opened), std::move(options.fleet), seconds_since_1970);
  const HttpServer server(options.listen, service.routes());
  log("listening on " + server.address().url());

  while (!stopping()) {
    const auto next = Clock::now() + Duration(options.interval_s);
    return_freed_memory();
    service.poll();
    while (!stopping() && Clock::now() < next) {
      std::this_thread::sleep_for(std::min<Duration>(next - Clock::now(), signal_check));
    }
  }
  service.save_labels();
}

}  // namespace wattbridge::serve
