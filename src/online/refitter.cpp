#include "online/refitter.hpp"

#include <exception>
#include <utility>

#include "fit/head_fit.hpp"
#include "model/groups.hpp"
#include "model/headed_model.hpp"
#include "model/predict_as_given.hpp"
#include "numeric/statistics.hpp"
#include "wattbridge/fit.hpp"

namespace wattbridge::online {
namespace {

// Validation on a few labels holds a gated fit back, for the sake of work that it has not seen. A
// board mostly repeats its work, and the trial on later samples guards against overfitting.
constexpr double gated_lambda = 0.01;
// A head that leaves more error than this on its own labels needs a better model under it.
constexpr double most_head_error = 0.025;

Model fit_part(const FitRequest& request) {
  FitOptions options;
  std::vector<Model> sources;
  if (request.base) {
    sources.push_back(plain_model(*request.base));
    if (request.base->info().method == Method::gated) options.gated.lambda = gated_lambda;
    // The base knows this part's peaks better than a few labels do.
    for (const ModelInput& input : request.base->info().inputs) {
      if (request.labels.has(input.name)) options.peaks[input.name] = input.peak;
    }
  }
  return adapt(sources, request.labels, request.gpu, options).model;
}

/// Nothing if no label says how the board differs from `part`.
std::optional<Model> fit_head(const Model& part, const FitRequest& request) {
  const std::array rows = {labelled_rows(request.labels)};
  std::vector<BoardEvidence> evidence = gather_evidence(plain_model(part), request.labels, rows);
  if (evidence[0].cells.empty()) return {};
  evidence[0].board = address_of(request.board);
  Head head = std::move(fit_heads(evidence)[0]);
  // One board does not show how boards differ.
  const Head* known = request.part ? head_of(*request.part) : nullptr;
  head.spread = known != nullptr ? known->spread : Head::usual_spread;
  return with_head(part, std::move(head));
}

double mean_error(const Model& model, const Samples& labels) {
  std::vector<double> errors = predict_as_given(model, labels).watts;
  const std::span<const double> measured = labels.numbers(column::power);
  for (std::size_t row = 0; row < errors.size(); ++row) {
    errors[row] = std::abs(errors[row] / measured[row] - 1);
  }
  return mean(errors);
}

Model fit_board(const FitRequest& request) {
  // The daemon's own model of a part improves with each board that has seen more kinds of work.
  const std::size_t known = request.part ? request.part->info().origin.labels : 0;
  if (known > 0 && (request.base || known >= request.labels.size())) {
    const std::optional<Model> model = fit_head(*request.part, request);
    if (model && mean_error(*model, request.labels) <= most_head_error) return *model;
  }
  const Model part = fit_part(request);
  return fit_head(part, request).value_or(part);
}

FitResult fit(const FitRequest& request) {
  try {
    return {.board = request.board.key(), .model = fit_board(request)};
  } catch (const std::exception& error) {
    return {.board = request.board.key(), .failure = error.what()};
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
