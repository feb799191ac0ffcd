#include "read/http/range_client.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <thread>

#include <fmt/core.h>

#include "core/redact.hpp"
#include "core/text.hpp"
#include "formats/series_table.hpp"

namespace wattbridge {
namespace {

using Kind = HttpError::Kind;

// An address that has never answered may be wrong. One that has is worth a restart's wait.
constexpr int first_retries = 4;
constexpr int later_retries = 8;
constexpr double longest_wait_s = 15;

/// A reply came, but not all of the answer.
class Incomplete : public Error {
 public:
  using Error::Error;
};

/// Too many samples, bytes or days for Prometheus or Mimir, or a query that timed out.
bool asks_too_much(const HttpReply& reply) {
  const auto says = [&](std::string_view words) {
    return reply.body.find(words) != std::string::npos;
  };
  if (reply.status == 400 || reply.status == 422) return says("too many") || says("exceed");
  return reply.status == 413 || reply.status == 504 || (reply.status == 503 && says("timed out"));
}

bool is_too_much(const HttpError& error, bool has_answered) {
  return error.kind() == Kind::too_large || (error.kind() == Kind::timed_out && has_answered);
}

int retries_after(const HttpError& error, bool has_answered) {
  if (error.kind() != Kind::transient && error.kind() != Kind::timed_out) return 0;
  return has_answered ? later_retries : first_retries;
}

/// The rows that the reply will make, if its metrics were scraped together.
std::size_t rows_in(const RangeReply& reply) {
  std::map<std::string_view, std::size_t> points;
  std::size_t most = 0;
  for (const RangeSeries& series : reply.series) {
    most = std::max(most, points[series.name] += series.points.size());
  }
  return most;
}

/// Releases of Prometheus differ in whether a range includes its start.
void keep_span(RangeReply& reply, TimeSpan span) {
  for (RangeSeries& series : reply.series) {
    std::erase_if(series.points, [&](const auto& point) {
      const std::int64_t time_ms = std::llround(point.first * 1000);
      return time_ms <= span.from_ms || time_ms > span.to_ms;
    });
  }
  std::erase_if(reply.series, [](const RangeSeries& series) { return series.points.empty(); });
}

}  // namespace

RangeClient::RangeClient(const std::string& url, PrometheusOptions options)
    : name_(printable(without_secrets(url))), options_(std::move(options)) {
  std::string path = url_path(url);
  while (path.ends_with('/')) path.pop_back();
  endpoint_ = with_path(url, path.substr(0, path.rfind("/api/v1/query")) + "/api/v1/query");
  options_.http.cancelled = [this, given = options_.http.cancelled] {
    return cancelled_ || (given && given());
  };
}

HttpError RangeClient::refusal(const HttpReply& reply) const {
  std::string_view hint = "Check the server, then try again";
  if (reply.status == 400 || reply.status == 422)
    hint = "Check --match, or narrow the query with it";
  if (reply.status == 401 || reply.status == 403)
    hint = "Give a valid token with --token-file, and Mimir's tenant with --org-id";
  if (reply.status == 404 || reply.status / 100 == 3) {
    hint = "Give the address of a Prometheus server, such as http://HOST:9090";
  }
  const bool may_pass = reply.status == 429 || reply.status == 499 || reply.status >= 500;
  return {may_pass ? Kind::transient : Kind::permanent,
          fmt::format("{}: the server answered with status {}: {}", name_, reply.status,
                      range_reply_error(reply.body)),
          hint};
}

void RangeClient::wait(double seconds) const {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (std::chrono::steady_clock::now() < end && !options_.http.cancelled()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

std::optional<RangeReply> RangeClient::ask(const std::string& url, bool can_shrink) {
  const HttpReply reply = http_get(url, options_.http);
  if (can_shrink && asks_too_much(reply)) {
    if (reply.status >= 500) wait(options_.retry_wait_s);
    return {};
  }
  if (reply.status != 200) throw refusal(reply);
  RangeReply answer;
  try {
    answer = parse_range_reply(reply.body, name_);
  } catch (const Error& error) {
    const std::string_view body = trim(reply.body);
    if (!body.empty() && !body.starts_with('{')) throw;
    throw Incomplete(error.cause(), error.hint());
  }
  has_answered_ = true;
  if (can_shrink && rows_in(answer) > max_scrape_rows / 2) return {};
  return answer;
}

std::optional<RangeReply> RangeClient::query(const std::string& selector, TimeSpan span,
                                             bool can_shrink) {
  const std::string url = with_parameter(
      with_parameter(endpoint_,
                     fmt::format("query={}[{}s]", selector, (span.length_ms() + 999) / 1000)),
      fmt::format("time={}.{:03}", span.to_ms / 1000, span.to_ms % 1000));
  for (int attempt = 0;; ++attempt) {
    try {
      auto reply = ask(url, can_shrink);
      if (reply) keep_span(*reply, span);
      return reply;
    } catch (const Incomplete&) {
      if (attempt >= first_retries) throw;
    } catch (const HttpError& error) {
      if (can_shrink && is_too_much(error, has_answered_)) return {};
      if (attempt >= retries_after(error, has_answered_)) throw;
    }
    wait(std::min(std::ldexp(options_.retry_wait_s, attempt), longest_wait_s));
    if (cancelled_) throw Error(name_ + ": the query was cancelled");
  }
}

}  // namespace wattbridge
