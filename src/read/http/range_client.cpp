#include "read/http/range_client.hpp"

#include <chrono>
#include <thread>

#include <fmt/core.h>

#include "core/redact.hpp"
#include "core/text.hpp"

namespace wattbridge {
namespace {

constexpr int retries = 3;
constexpr std::string_view api_path = "/api/v1/query_range";

std::string seconds_text(std::int64_t milliseconds) {
  if (milliseconds % 1000 == 0) return std::to_string(milliseconds / 1000);
  return fmt::format("{}.{:03}", milliseconds / 1000, milliseconds % 1000);
}

/// Too many samples, too many points, or a query that timed out.
bool asks_too_much(const HttpReply& reply) {
  const auto says = [&](std::string_view words) {
    return reply.body.find(words) != std::string::npos;
  };
  return (reply.status == 422 && says("too many samples")) || reply.status == 413 ||
         (reply.status == 400 && says("maximum resolution")) ||
         (reply.status == 503 && says("query timed out"));
}

}  // namespace

RangeClient::RangeClient(const std::string& url, PrometheusOptions options)
    : name_(printable(without_secrets(url))), options_(std::move(options)) {
  std::string path = url_path(url);
  while (path.ends_with('/')) path.pop_back();
  endpoint_ = with_path(url, path.ends_with(api_path) ? path : path.append(api_path));
}

HttpReply RangeClient::get_with_retries(const std::string& url) const {
  std::chrono::duration<double> wait(options_.retry_wait_s);
  for (int attempt = 0;; ++attempt, wait *= 2) {
    try {
      HttpReply reply = http_get(url, options_.http);
      const bool may_pass = reply.status == 429 || reply.status == 499 || reply.status >= 500;
      if (!may_pass || attempt == retries) return reply;
    } catch (const HttpError& error) {
      if (error.kind() != HttpError::Kind::transient || attempt == retries) throw;
    }
    std::this_thread::sleep_for(wait);
  }
}

Error RangeClient::refusal(const HttpReply& reply) const {
  std::string_view hint = "Check the server, then try again";
  if (reply.status == 400 || reply.status == 422)
    hint = "Check --match, or narrow the query with it";
  if (reply.status == 401 || reply.status == 403) hint = "Give a valid token with --token-file";
  if (reply.status == 404 || reply.status / 100 == 3) {
    hint = "Give the address of a Prometheus server, such as http://HOST:9090";
  }
  return Error(fmt::format("{}: the server answered with status {}: {}", name_, reply.status,
                           range_reply_error(reply.body)),
               hint);
}

std::optional<RangeReply> RangeClient::query(const std::string& expression, QueryRange range) {
  const std::int64_t end_ms = range.start_ms + (range.points - 1) * range.step_ms;
  std::string url = endpoint_;
  for (const std::string& parameter :
       {"query=" + expression, "start=" + seconds_text(range.start_ms),
        "end=" + seconds_text(end_ms), "step=" + seconds_text(range.step_ms)}) {
    url = with_parameter(url, parameter);
  }
  HttpReply reply;
  try {
    reply = get_with_retries(url);
  } catch (const HttpError& error) {
    if (error.kind() == HttpError::Kind::too_large && range.points > 1) return std::nullopt;
    throw;
  }
  if (asks_too_much(reply) && range.points > 1) return std::nullopt;
  if (reply.status != 200) throw refusal(reply);
  bytes_ = reply.body.size();
  return parse_range_reply(reply.body, name_);
}

}  // namespace wattbridge
