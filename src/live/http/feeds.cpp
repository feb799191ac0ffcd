#include "live/http/feeds.hpp"

#include <memory>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "io/http/client.hpp"
#include "live/live_reader.hpp"
#include "live/scrape.hpp"

namespace wattbridge {
namespace {

// 10,000 GPUs with every counter take about half of this.
constexpr std::size_t max_page_bytes = std::size_t{128} << 20U;

/// A saved page that a file server replays may have gained a title and lost its last line end.
/// HTTP itself tells whether a reply was cut short.
std::string without_editing_marks(std::string page) {
  const std::size_t title = std::string_view(page).substr(0, page.find('{')).find("# HELP ");
  if (title != std::string::npos) page.erase(0, title);
  if (!page.ends_with('\n')) page += '\n';
  return page;
}

class LocalGpus {
 public:
  LocalGpus(SourceKind kind, FeedOptions options) : kind_(kind), options_(std::move(options)) {
    open();
  }

  Samples read() {
    if (!reader_) open();
    Samples rows;
    try {
      deadline_ = Clock::now() + Seconds(options_.interval_s + options_.timeout_s);
      if (!reader_->next(rows) && !options_.stop()) throw Error("the GPUs did not answer in time");
    } catch (const Error&) {
      reader_.reset();
      throw;
    }
    for (const std::string& note : reader_->notes()) {
      if (logged_.insert(note).second) options_.log(note);
    }
    return rows;
  }

 private:
  using Clock = std::chrono::steady_clock;

  void open() {
    const Seconds interval(options_.interval_s);
    const auto stop = [this] { return options_.stop() || Clock::now() > deadline_; };
    reader_.emplace(open_source({.kind = kind_, .interval = interval, .processes = true}),
                    LiveOptions{.interval = interval, .stop = stop});
    options_.log("reading " + reader_->source().description());
  }

  SourceKind kind_;
  FeedOptions options_;
  std::optional<LiveReader> reader_;
  std::chrono::time_point<Clock, Seconds> deadline_;
  std::set<std::string> logged_;
};

}  // namespace

Feed exporter_feed(const std::string& url, const FeedOptions& options) {
  if (!is_http_url(url)) {
    throw UsageError(fmt::format("--exporter is {}, which is not an HTTP address", in_quotes(url)),
                     "Pass one like http://127.0.0.1:9400/metrics");
  }
  const HttpOptions http{
      .timeout_s = options.timeout_s, .max_bytes = max_page_bytes, .cancelled = options.stop};
  return [http, page = metrics_url(url),
          reader = std::make_shared<ScrapeReader>(printable(url), options.labels)] {
    return reader->read(without_editing_marks(http_get_body(page, http)));
  };
}

Feed local_feed(SourceKind kind, const FeedOptions& options) {
  return [gpus = std::make_shared<LocalGpus>(kind, options)] { return gpus->read(); };
}

}  // namespace wattbridge
