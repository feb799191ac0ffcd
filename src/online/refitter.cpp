#include "online/refitter.hpp"

#include <exception>
#include <utility>

#include "wattbridge/fit.hpp"

namespace wattbridge::online {
namespace {

// Validation on a few labels holds a head back, for the sake of work that it has not seen. A board
// mostly repeats its work, and the trial on later samples guards against a head that overfits.
constexpr double head_lambda = 0.01;

FitResult fit(const FitRequest& request) {
  FitOptions options;
  std::vector<Model> sources;
  if (request.base) {
    sources.push_back(*request.base);
    if (request.base->info().method == Method::gated) options.gated.lambda = head_lambda;
    // The base knows this part's peaks better than a few labels do.
    for (const ModelInput& input : request.base->info().inputs) {
      if (request.labels.has(input.name)) options.peaks[input.name] = input.peak;
    }
  }
  try {
    return {.board = request.board,
            .model = adapt(sources, request.labels, request.gpu, options).model};
  } catch (const std::exception& error) {
    return {.board = request.board, .failure = error.what()};
  }
}

}  // namespace

Refitter::Refitter() : thread_([this](const std::stop_token& stop) { work(stop); }) {}

void Refitter::submit(FitRequest request) {
  const std::scoped_lock lock(mutex_);
  requests_.push_back(std::move(request));
  changed_.notify_all();
}

std::vector<FitResult> Refitter::take_results() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(results_, {});
}

void Refitter::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return requests_.empty(); });
}

void Refitter::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !requests_.empty(); }) && !stop.stop_requested()) {
    const FitRequest& request = requests_.front();
    lock.unlock();
    FitResult result = fit(request);
    lock.lock();
    results_.push_back(std::move(result));
    requests_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace wattbridge::online
