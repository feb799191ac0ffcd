#pragma once

#include <string>
#include <vector>

#include "top/view.hpp"

namespace wattbridge::top {

enum class Emphasis { none, heading, board, near_limit, aside, fault };

/// It has no control characters, whatever the names in it.
struct Line {
  std::string text;
  Emphasis emphasis = Emphasis::none;
};

/// The lines of the live view, none wider than `columns`. Those before `fixed` do not scroll.
struct Screen {
  std::vector<Line> lines;
  std::size_t fixed = 0;
};

Screen lay_out(const View& view, std::size_t columns, bool is_unicode);

/// One moment, with whole names and with no history or energy.
std::string plain_table(const View& view);
std::string json_text(const View& view);

}  // namespace wattbridge::top
