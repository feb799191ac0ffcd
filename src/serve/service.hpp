#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "live/http/feeds.hpp"
#include "serve/fleet.hpp"
#include "serve/http_server.hpp"
#include "serve/metrics_page.hpp"
#include "wattbridge/forecast.hpp"

namespace wattbridge::serve {

/// A fleet, and the routes that show it. One thread polls, and any number serve the routes.
class Service {
 public:
  /// Power is served through one or two failed polls, so that a hiccup leaves no hole in a graph.
  static constexpr std::size_t failures_until_stale = 3;

  /// With an empty `feed` it watches no GPU, and only answers requests.
  Service(Feed feed, FleetOptions options, std::function<double()> clock);

  /// Reads the feed once, and renders the page. Faults are logged and counted, never thrown.
  void poll();
  void save_labels();
  void wait_for_fits() { fleet_.wait_for_fits(); }

  /// They refer to this service, which must outlive them.
  std::vector<Route> routes();

  /// Totals that it has served may leave the page, once their tenants have left.
  Reply metrics();
  Reply readiness() const;
  Reply predict(const std::string& body);
  Reply forecast(const std::string& body) const;
  Reply model_file(const std::string& device);

 private:
  static constexpr std::string_view no_sample = "no recent sample of the GPUs";

  std::string_view why_not_ready() const;
  void read_feed();
  void commit();
  void report_fault(bool& failing, std::string_view fault, std::string_view subject);
  std::optional<Model> model_of(const BoardName& board, const Counters& counters);

  Feed feed_;
  std::function<double()> clock_;
  Log log_;
  /// The daemon's models and part, which every forecast starts from.
  ForecastOptions given_;
  std::vector<std::string> own_counters_;
  Health health_;
  std::size_t failures_in_a_row_ = 0;
  bool feed_failing_ = false;
  bool save_failing_ = false;

  mutable std::mutex fleet_mutex_;
  Fleet fleet_;

  /// Apart from the fleet's, so that no scrape waits for a poll.
  mutable std::mutex page_mutex_;
  std::shared_ptr<const Page> page_;
  std::size_t page_number_ = 0;
  std::optional<std::size_t> scraped_page_;  ///< The latest one read since the last poll.
  std::string_view why_not_ready_;
};

}  // namespace wattbridge::serve
