#include "serve/service.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/headed_model.hpp"
#include "model/model_text.hpp"
#include "serve/forecast_api.hpp"
#include "serve/predict_api.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/model_file.hpp"

namespace wattbridge::serve {
namespace {

std::vector<std::string> own_counters_of(std::span<const Model> models) {
  std::vector<std::string> names;
  for (const Model& model : models) {
    std::ranges::copy(model.extra_columns(), std::back_inserter(names));
  }
  return names;
}

}  // namespace

Service::Service(Feed feed, FleetOptions options, std::function<double()> clock)
    : feed_(std::move(feed)),
      clock_(std::move(clock)),
      log_(options.log),
      given_{.gpu = options.gpu, .models = options.models},
      own_counters_(own_counters_of(options.models)),
      health_{.has_source = static_cast<bool>(feed_)},
      fleet_(std::move(options)),
      page_(std::make_shared<Page>(metrics_page(fleet_, health_, clock_()))),
      why_not_ready_(feed_ ? no_sample : "") {}

void Service::poll() {
  if (!feed_) return;
  read_feed();
  const std::scoped_lock fleet_lock(fleet_mutex_);
  std::unique_lock page_lock(page_mutex_);
  const auto scraped = std::exchange(scraped_page_, {});
  page_lock.unlock();
  if (scraped) fleet_.mark_scraped(*scraped, clock_());
  if (health_.source_up || save_failing_) commit();
  if (failures_in_a_row_ == failures_until_stale) fleet_.update({}, clock_());
  auto page = std::make_shared<Page>(metrics_page(fleet_, health_, clock_()));

  page_lock.lock();
  page_ = std::move(page);
  ++page_number_;
  why_not_ready_ = why_not_ready();
}

std::string_view Service::why_not_ready() const {
  if (is_missing(health_.last_sample_s) || failures_in_a_row_ >= failures_until_stale) {
    return no_sample;
  }
  if (fleet_.is_frozen()) return "the samples of the GPUs are frozen";
  return save_failing_ ? "the state cannot be saved" : "";
}

void Service::read_feed() {
  try {
    Samples samples = feed_();
    if (samples.empty()) throw Error("no GPU was reported");
    const double now_s = clock_();
    const std::scoped_lock lock(fleet_mutex_);
    fleet_.update(std::move(samples), now_s);
    health_.last_sample_s = now_s;
    failures_in_a_row_ = 0;
    report_fault(feed_failing_, {}, "reading the GPUs");
  } catch (const std::exception& error) {
    ++health_.source_failures;
    ++failures_in_a_row_;
    report_fault(feed_failing_, error.what(), "reading the GPUs");
  }
  health_.source_up = failures_in_a_row_ == 0;
}

void Service::commit() {
  try {
    fleet_.commit(page_number_ + 1);
    report_fault(save_failing_, {}, "saving the state");
  } catch (const std::exception& error) {
    ++health_.save_failures;
    report_fault(save_failing_, error.what(), "saving the state");
  }
}

/// Only the start and the end of a fault are logged, or an outage would flood the journal.
void Service::report_fault(bool& failing, std::string_view fault, std::string_view subject) {
  if (std::exchange(failing, !fault.empty()) == !fault.empty()) return;
  log_(failing ? fmt::format("{} failed, and will be tried again: {}", subject, fault)
               : fmt::format("{} works again", subject));
}

void Service::save_labels() {
  const std::scoped_lock lock(fleet_mutex_);
  fleet_.save_labels();
}

std::vector<Route> Service::routes() {
  return {
      {.path = "/",
       .handle =
           [](const auto&) {
             return text_reply(200,
                               "wattbridge: GET /metrics, /healthz, /readyz, /v1/models/UUID; "
                               "POST /v1/predict, /v1/forecast\n");
           }},
      {.path = "/metrics", .handle = [this](const auto&) { return metrics(); }},
      {.path = "/healthz", .handle = [](const auto&) { return text_reply(200, "ok\n"); }},
      {.path = "/readyz", .handle = [this](const auto&) { return readiness(); }},
      {.path = "/v1/models/*",
       .handle = [this](const auto& device) { return model_file(device); },
       .may_block = true},
      {.method = Route::Method::post,
       .path = "/v1/predict",
       .handle = [this](const auto& body) { return predict(body); },
       .may_block = true},
      {.method = Route::Method::post,
       .path = "/v1/forecast",
       .handle = [this](const auto& body) { return forecast(body); },
       .may_block = true},
  };
}

Reply Service::metrics() {
  const std::scoped_lock lock(page_mutex_);
  scraped_page_ = page_number_;
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = page_};
}

Reply Service::readiness() const {
  const std::scoped_lock lock(page_mutex_);
  return why_not_ready_.empty() ? text_reply(200, "ready\n")
                                : text_reply(503, fmt::format("{}\n", why_not_ready_));
}

std::optional<Model> Service::model_of(const BoardName& board, const Counters& counters) {
  const std::scoped_lock lock(fleet_mutex_);
  const WatchedBoards& watched = fleet_.boards();
  auto found = watched.find(board.key());
  if (found == watched.end() && board.uuid.empty() && !board.host.empty()) {
    found = std::ranges::find_if(watched, [&](const auto& entry) {
      const BoardName& id = entry.second.account.id;
      return id.host == board.host && id.device == board.device;
    });
  }
  if (!board.is_anonymous() && found != watched.end() && found->second.model) {
    return found->second.model;
  }
  if (!board.gpu.empty()) {
    const std::optional<Model> model = fleet_.model_of_part(board.gpu, counters);
    return model ? std::optional(board_model(*model, board)) : std::nullopt;
  }
  // With no part named, only a head can say which model the board belongs to.
  for (const Model& model : given_.models) {
    if (const Model& own = board_model(model, board); &own != &part_model(model)) return own;
  }
  return {};
}

Reply Service::predict(const std::string& body) {
  return answer_predict(body, std::bind_front(&Service::model_of, this), own_counters_);
}

Reply Service::forecast(const std::string& body) const {
  return answer_forecast(body, given_, own_counters_);
}

Reply Service::model_file(const std::string& device) {
  const auto model = model_of({.uuid = device}, {});
  if (!model) return error_reply(404, "there is no model of device " + in_quotes(device));
  return json_reply(200, model_to_text(*model));
}

}  // namespace wattbridge::serve
