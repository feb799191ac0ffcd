#include "wattbridge/measure.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <set>

#include <fmt/core.h>
#include <pthread.h>

#include "core/text.hpp"
#include "formats/table_writer.hpp"
#include "io/destination.hpp"
#include "live/allocation.hpp"
#include "live/nvml/nvml_source.hpp"
#include "measure/sampler.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

/// A span and the sampler that fills it in, which is null where there is no GPU.
struct Opening {
  std::shared_ptr<Sampler> sampler{};
  std::shared_ptr<WindowSpan> span{};

  void close() const {
    if (sampler) return sampler->close(*span);
    span->times.end_s = steady_seconds();
  }

  std::shared_ptr<const WindowSpan> completed() const {
    if (sampler) return sampler->completed(span);
    auto copy = std::make_shared<WindowSpan>(*span);
    copy->times.end_s = std::min(copy->times.end_s, steady_seconds());
    return copy;
  }
};

Opening without_gpu() {
  return {nullptr, std::make_shared<WindowSpan>(std::make_shared<SampleLayout>(), 0, false)};
}

/// The windows of one name. While any is open on a sampler, so is one span for them all.
struct NameTotal {
  struct Shared {
    Opening opening{};
    std::size_t windows = 0;
  };

  Measurement sum{.windows = 0};
  std::map<const Sampler*, Shared> open{};
  std::deque<Opening> closed{};  ///< Not in `sum` yet.

  void enter(const std::shared_ptr<Sampler>& sampler) {
    ++sum.windows;
    Shared& shared = open[sampler.get()];
    if (shared.windows++ > 0) return;
    const auto span = sampler ? sampler->open(false) : nullptr;
    shared.opening = span ? Opening{sampler, span} : without_gpu();
  }

  void leave(const Sampler* sampler) {
    const auto shared = open.find(sampler);
    if (--shared->second.windows > 0) return;
    closed.emplace_back(shared->second.opening).close();
    open.erase(shared);
    for (; !closed.empty(); closed.pop_front()) {
      const Opening& oldest = closed.front();
      if (oldest.sampler && !oldest.sampler->is_complete(*oldest.span)) return;
      accumulate(sum, oldest.span->measurement());
    }
  }
};

/// What the windows of one process share. It is never destroyed, so that a forked child, which has
/// its locks but not its threads, can leave it behind.
struct Registry {
  struct Entry {
    std::shared_ptr<Sampler> sampler{};
    std::optional<Error> absence{};  ///< Why there is no GPU, which is found out once.
  };
  using Key = std::pair<std::vector<std::string>, std::vector<const ModelInfo*>>;

  std::mutex mutex;
  std::mutex driver;
  std::map<Key, Entry> samplers;
  std::map<std::string, NameTotal> names;
  std::set<std::string> warned;
};

Registry*& registry() {
  static Registry* current = [] {
    // A child that was forked in the middle of a call to the driver could never call it again.
    pthread_atfork([] { registry()->driver.lock(); }, [] { registry()->driver.unlock(); },
                   [] { registry() = new Registry(); });
    return new Registry();
  }();
  return current;
}

void stop_samplers() {
  const std::scoped_lock lock(registry()->mutex);
  for (const auto& [key, entry] : registry()->samplers) {
    if (entry.sampler) entry.sampler->stop();
  }
}

Registry::Entry start_sampler(const MeasureOptions& options) {
  nvml::NvmlDevices boards;
  std::vector<Device> devices;
  try {
    boards = nvml::find_boards();
    devices = allocated_devices(boards.devices());
    if (options.devices.empty()) devices = devices_of_rank(devices, boards.usable.size());
  } catch (const Error& error) {
    return {.absence = error};
  }
  boards.keep(named_devices(devices, options.devices));
  auto sampler = std::make_shared<Sampler>(nvml::make_source(std::move(boards)), options.models,
                                           registry()->driver);
  // Registered now, so that it runs before the static objects that a sampler uses are destroyed.
  std::atexit(stop_samplers);
  return {std::move(sampler)};
}

void warn_once(const MeasureOptions& options, const std::string& message) {
  {
    const std::scoped_lock lock(registry()->mutex);
    if (!registry()->warned.insert(message).second) return;
  }
  if (options.warn) return options.warn(message);
  std::fputs(fmt::format("wattbridge: warning: {}\n", message).c_str(), stderr);
}

/// Finds or starts the sampler, with the registry locked.
Opening open_span(const MeasureOptions& options, std::optional<Error>& absence) {
  Registry::Key key{options.devices, {}};
  for (const Model& model : options.models) key.second.push_back(&model.info());
  Registry::Entry& entry = registry()->samplers[key];
  for (int attempt = 0; attempt < 2 && !entry.absence; ++attempt) {
    if (auto span = entry.sampler ? entry.sampler->open(true) : nullptr)
      return {entry.sampler, std::move(span)};
    if (entry.sampler) entry.sampler->stop();
    if (attempt == 0) entry = start_sampler(options);
  }
  absence = entry.absence.value_or(Error("the GPUs stopped answering"));
  return without_gpu();
}

}  // namespace

double Measurement::per(const std::string& unit) const {
  const auto count = counts.find(unit);
  if (count == counts.end()) {
    throw UsageError(fmt::format("no {} were counted", in_quotes(unit)),
                     "Give their number to the window's count first");
  }
  return count->second > 0 ? energy_j / count->second : missing;
}

struct Window::State {
  std::string name;
  MeasureOptions options;
  Registry* home = registry();
  Opening opening{};
  bool is_open = true;
  std::map<std::string, double> counts{};

  bool is_inherited() const { return home != registry(); }

  std::shared_ptr<const WindowSpan> completed() const {
    return (is_inherited() ? without_gpu() : opening).completed();
  }

  void end() {
    if (is_inherited()) return;
    const std::scoped_lock lock(home->mutex);
    if (!std::exchange(is_open, false)) return;
    opening.close();
    home->names[name].leave(opening.sampler.get());
  }
};

Window::Window(std::string name, MeasureOptions options)
    : state_(std::make_unique<State>(State{std::move(name), std::move(options)})) {
  State& state = *state_;
  if (state.options.sync) state.options.sync();
  std::optional<Error> absence;
  std::unique_lock lock(state.home->mutex);
  state.opening = open_span(state.options, absence);
  if (absence) {
    lock.unlock();
    if (state.options.required) throw Error(*absence);
    warn_once(state.options, fmt::format("no energy is measured, since {}", absence->what()));
    lock.lock();
  }
  state.home->names[state.name].enter(state.opening.sampler);
}

Window::~Window() {
  if (!state_) return;
  try {
    close();
  } catch (...) {  // NOLINT(bugprone-empty-catch): `sync` failed, and the window has ended anyway
  }
}

Window::Window(Window&& other) noexcept = default;

Window& Window::operator=(Window&& other) noexcept {
  const Window replaced(std::move(*this));
  state_ = std::move(other.state_);
  return *this;
}

void Window::count(const std::string& unit, double amount) {
  if (!(amount >= 0) || std::isinf(amount)) {
    throw UsageError(
        fmt::format("the count of {} is {}, but it must be 0 or more", in_quotes(unit), amount));
  }
  const std::scoped_lock lock(registry()->mutex);
  state_->counts[unit] += amount;
  if (!state_->is_inherited()) state_->home->names[state_->name].sum.counts[unit] += amount;
}

void Window::close() {
  State& state = *state_;
  try {
    if (state.options.sync && state.is_open && !state.is_inherited()) state.options.sync();
  } catch (...) {
    state.end();
    throw;
  }
  state.end();
}

Measurement Window::result() const {
  const State& state = *state_;
  Measurement result = state.completed()->measurement();
  result.name = state.name;
  if (state.is_inherited()) {
    result.seconds = missing;
    warn_once(state.options, "a window has no figures in a process that was forked after it began");
  } else if (state.opening.sampler) {
    for (const std::string& warning : state.opening.sampler->warnings())
      warn_once(state.options, warning);
  }
  for (const DeviceFigures& device : result.devices) {
    if (!is_missing(device.energy_j)) continue;
    warn_once(state.options,
              fmt::format("device {} has no power for all or part of a window, and so no energy",
                          device.device));
  }
  const std::scoped_lock lock(registry()->mutex);
  result.counts = state.counts;
  return result;
}

Samples Window::samples(const std::string& per) const {
  const auto span = state_->completed();
  double seconds = span->times.end_s - span->times.start_s;
  if (!per.empty()) {
    Measurement timed{{.energy_j = seconds}};
    const std::scoped_lock lock(registry()->mutex);
    timed.counts = state_->counts;
    seconds = timed.per(per);
  }
  Samples rows = span->samples();
  if (!state_->name.empty()) rows.add_text(column::workload).fill(state_->name);
  std::ranges::fill(rows.add_numbers(column::duration), seconds);
  return rows;
}

void Window::save(const std::string& path, bool overwrite, const std::string& per) const {
  check_destinations(std::array{Destination{path, "empty", false}}, overwrite);
  const Samples rows = samples(per);
  if (!rows.empty()) return write_table(path, rows);
  warn_once(state_->options, fmt::format("{} is not written: no GPU was sampled", printable(path)));
}

Window measure(std::string name, MeasureOptions options) {
  return Window(std::move(name), std::move(options));
}

std::vector<Measurement> measurements() {
  std::unique_lock lock(registry()->mutex);
  std::map<std::string, NameTotal> names = registry()->names;
  lock.unlock();
  std::vector<Measurement> sums;
  for (auto& [name, total] : names) {
    for (const auto& [sampler, shared] : total.open) total.closed.push_back(shared.opening);
    for (const Opening& opening : total.closed)
      accumulate(total.sum, opening.completed()->measurement());
    total.sum.name = name;
    sums.push_back(std::move(total.sum));
  }
  return sums;
}

}  // namespace wattbridge
