#include <charconv>
#include <cstdint>

#include <fmt/core.h>

#include "core/text.hpp"
#include "io/json.hpp"
#include "serve/http_server.hpp"

namespace wattbridge::serve {
namespace {

Reply reply(int status, std::string content_type, std::string text) {
  auto body = std::make_shared<std::vector<std::string>>();
  body->push_back(std::move(text));
  return {.status = status, .content_type = std::move(content_type), .body = std::move(body)};
}

}  // namespace

std::string Address::url() const {
  const bool ipv6 = host.find(':') != std::string::npos;
  return ipv6 ? fmt::format("http://[{}]:{}", host, port) : fmt::format("http://{}:{}", host, port);
}

Address parse_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const std::string digits(text.substr(colon + 1));
  std::uint16_t port = 0;
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), port);
  if (colon == std::string_view::npos || failure != std::errc() || *end != '\0') {
    throw UsageError(fmt::format("--listen is {}, but it must be HOST:PORT", in_quotes(text)),
                     "Pass 127.0.0.1:9410 for this machine alone, or 0.0.0.0:9410 for all");
  }
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {.host = host.empty() ? "0.0.0.0" : std::string(host), .port = port};
}

Reply text_reply(int status, std::string text) {
  return reply(status, "text/plain; charset=utf-8", std::move(text));
}

Reply json_reply(int status, std::string text) {
  return reply(status, "application/json", std::move(text));
}

Reply error_reply(int status, std::string_view message) {
  return json_reply(status, Json::object().set("error", message).text());
}

}  // namespace wattbridge::serve
