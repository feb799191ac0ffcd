#include "io/http/url.hpp"

#include <memory>

#include <arpa/inet.h>
#include <curl/curl.h>

#include "core/text.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

using Url = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;

Url parse(const std::string& text) {
  Url url(curl_url(), curl_url_cleanup);
  if (!is_http_url(text) || curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK) {
    throw Error(in_quotes(text) + " is no HTTP address", "Write it like http://HOST:PORT");
  }
  return url;
}

std::string part_of(const Url& url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url.get(), part, &text, flags);
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text == nullptr ? "" : text;
}

std::string with_part(const std::string& text, CURLUPart part, const std::string& value,
                      unsigned flags) {
  const Url url = parse(text);
  if (curl_url_set(url.get(), part, value.c_str(), flags) != CURLUE_OK) {
    throw Error(in_quotes(value) + " cannot be part of an address");
  }
  return part_of(url, CURLUPART_URL);
}

}  // namespace

bool is_http_url(std::string_view text) {
  return text.starts_with("http://") || text.starts_with("https://");
}

bool is_loopback_url(const std::string& url) {
  try {
    const std::string host = lower_case(part_of(parse(url), CURLUPART_HOST));
    in_addr address{};
    return host == "localhost" || host == "[::1]" ||
           (host.starts_with("127.") && ::inet_pton(AF_INET, host.c_str(), &address) == 1);
  } catch (const Error&) {
    return false;
  }
}

std::string url_path(const std::string& url) { return part_of(parse(url), CURLUPART_PATH); }

std::string decoded_path(const std::string& url) {
  return part_of(parse(url), CURLUPART_PATH, CURLU_URLDECODE);
}

std::string with_path(const std::string& url, const std::string& path) {
  return with_part(url, CURLUPART_PATH, path, 0);
}

std::string with_parameter(const std::string& url, const std::string& assignment) {
  return with_part(url, CURLUPART_QUERY, assignment, CURLU_APPENDQUERY | CURLU_URLENCODE);
}

std::string metrics_url(const std::string& exporter) {
  const std::string path = url_path(exporter);
  return path == "/" || path == "/metrics/" ? with_path(exporter, "/metrics") : exporter;
}

}  // namespace wattbridge
