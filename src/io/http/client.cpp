#include "io/http/client.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <memory>

#include <curl/curl.h>
#include <fmt/core.h>

#include "core/duration.hpp"
#include "core/text.hpp"

namespace wattbridge {
namespace {

constexpr std::size_t small_reply_bytes = std::size_t{4} << 20U;

/// A package's own libcurl cannot know where this system keeps the authorities that it trusts.
std::string system_authorities() {
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt",  // Debian and Ubuntu
                           "/etc/pki/tls/certs/ca-bundle.crt",    // RHEL and Amazon Linux
                           "/etc/ssl/ca-bundle.pem"}) {           // SUSE
    if (std::error_code ignored; std::filesystem::exists(path, ignored)) return path;
  }
  return {};
}

struct Transfer {
  const HttpOptions* options;
  HttpReply reply{};
  bool too_large = false;
};

/// Counts bytes after they are unzipped, so that a small reply cannot swell past the limit.
std::size_t on_bytes(char* bytes, std::size_t /*one*/, std::size_t size, void* user) noexcept {
  auto& transfer = *static_cast<Transfer*>(user);
  transfer.too_large = transfer.reply.body.size() + size > transfer.options->max_bytes;
  if (transfer.too_large) return 0;
  // Pages cost nothing until they are written, whereas growing would hold two copies at once.
  if (transfer.reply.body.size() + size > small_reply_bytes) {
    transfer.reply.body.reserve(transfer.options->max_bytes + 1);
  }
  transfer.reply.body.append(bytes, size);
  return size;
}

int on_progress(void* user, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  const auto& cancelled = static_cast<Transfer*>(user)->options->cancelled;
  return cancelled && cancelled() ? 1 : 0;
}

HttpError failure(CURLcode code, std::string_view detail, const std::string& url,
                  const Transfer& transfer) {
  using Kind = HttpError::Kind;
  const std::string where = printable(url);
  if (transfer.too_large || code == CURLE_FILESIZE_EXCEEDED) {
    return {Kind::too_large,
            fmt::format("{}: the reply is larger than the limit of {:.3g} MiB", where,
                        static_cast<double>(transfer.options->max_bytes) / (1U << 20U)),
            "Ask for fewer GPUs or metrics"};
  }
  const std::string cause =
      fmt::format("{}: {}", where, printable(detail.empty() ? curl_easy_strerror(code) : detail));
  switch (code) {
    case CURLE_OPERATION_TIMEDOUT:
      return {
          Kind::timed_out,
          fmt::format("{}: no reply in {}", where, format_duration(transfer.options->timeout_s)),
          "Check that the server is up and can be reached"};
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return {Kind::permanent, cause,
              "Give the certificate of the server's authority with --ca-file"};
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_ABORTED_BY_CALLBACK:
      return {Kind::permanent, cause, "Check the address, which looks like http://HOST:PORT"};
    default:
      return {Kind::transient, cause, "Check the address, and that the server is up"};
  }
}

}  // namespace

HttpReply http_get(const std::string& url, const HttpOptions& options) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  const std::unique_ptr<CURL, void (*)(CURL*)> owner(curl_easy_init(), curl_easy_cleanup);
  if (started != CURLE_OK || !owner) throw Error("libcurl could not start");
  CURL* curl = owner.get();

  Transfer transfer = {&options};
  std::array<char, CURL_ERROR_SIZE> detail{};
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "wattbridge");
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, std::max(1L, std::lround(options.timeout_s * 1000)));
  curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(options.max_bytes));
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  if (is_loopback_url(url)) {
    // A proxy's loopback is not ours, and packing a reply would take longer than sending it.
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "identity");
  }
  if (std::ranges::any_of(options.org_id, [](char c) { return c <= ' '; })) {
    throw UsageError(
        fmt::format("--org-id is {}, but it must be one word", in_quotes(options.org_id)));
  }
  // Curl sends no header whose value is empty.
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, ("X-Scope-OrgID:" + options.org_id).c_str()), curl_slist_free_all);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  const std::string authorities = options.ca_file.empty() ? system_authorities() : options.ca_file;
  if (!authorities.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, authorities.c_str());
  if (!options.bearer_token.empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, options.bearer_token.c_str());
  }

  const CURLcode code = curl_easy_perform(curl);
  if (code != CURLE_OK) throw failure(code, detail.data(), url, transfer);
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  transfer.reply.status = static_cast<int>(status);
  curl_off_t retry_after_s = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after_s);
  transfer.reply.retry_after_s = static_cast<double>(retry_after_s);
  return std::move(transfer.reply);
}

std::string http_get_body(const std::string& url, const HttpOptions& options) {
  HttpReply reply = http_get(url, options);
  if (reply.status == 200) return std::move(reply.body);
  throw HttpError(
      reply.status >= 500 ? HttpError::Kind::transient : HttpError::Kind::permanent,
      fmt::format("{}: the server answered with status {}", printable(url), reply.status),
      "Check the address; an exporter's ends in /metrics");
}

}  // namespace wattbridge
