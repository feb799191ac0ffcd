#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wattbridge {

inline constexpr auto npos = std::string_view::npos;

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != npos;
}

/// ASCII letters in lower case; other bytes unchanged.
std::string lower_case(std::string_view text);

/// `text` without leading and trailing spaces, tabs and line ends.
std::string_view trim(std::string_view text);

/// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string join(std::span<const std::string> items, std::string_view separator = ", ");

/// "1 row", "1,200 rows". The plural adds an s.
std::string count_of(std::size_t count, std::string_view noun);

/// Users' text made safe for a terminal: control characters become escapes.
std::string printable(std::string_view text);

/// Users' text for a message: printable, in quotes, and cut short if long.
std::string in_quotes(std::string_view text);

/// The number of single-character edits that turn one text into the other.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// Rows as aligned columns. `alignment` has an 'l' or 'r' for each column; the default is 'l'.
std::string text_table(const std::vector<std::vector<std::string>>& rows,
                       std::string_view alignment = {}, std::size_t indent = 0);

}  // namespace wattbridge
