#pragma once

#include <string>
#include <string_view>

namespace wattbridge {

/// A message without the passwords and queries of the addresses in it. `Error`, `in_quotes` and
/// standard error all pass through here. No URL parser would do: the addresses that end up in
/// errors are those that do not parse, such as one with no scheme or with a / in its password.
std::string without_secrets(std::string_view message);

/// `printable` for text of several lines, whose line ends stay.
std::string printable_lines(std::string_view text);

}  // namespace wattbridge
