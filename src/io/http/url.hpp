#pragma once

#include <string>
#include <string_view>

namespace wattbridge {

bool is_http_url(std::string_view text);
/// Whether the host is localhost or a loopback address. False for a malformed URL.
bool is_loopback_url(const std::string& url);

// These throw if `url` is no well-formed HTTP address.

std::string url_path(const std::string& url);
/// The path with its percent signs decoded.
std::string decoded_path(const std::string& url);
std::string with_path(const std::string& url, const std::string& path);
/// Adds `name=value` to the query, and encodes the value.
std::string with_parameter(const std::string& url, const std::string& assignment);
/// An exporter's page. People give its address with and without the path.
std::string metrics_url(const std::string& exporter);

}  // namespace wattbridge
