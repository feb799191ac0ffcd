#include "top/terminal.hpp"

#include <algorithm>
#include <clocale>
#include <cstdlib>

#include <langinfo.h>
#include <unistd.h>

#include "top/layout.hpp"

#define NCURSES_NOMACROS  // Such as erase and move.
#include <curses.h>

namespace wattbridge::top {
namespace {

constexpr int key_wait_ms = 50;
constexpr unsigned waits_between_draws = 4;
enum ColourPair : short { yellow = 1, red };

void start_colours() {
  const char* refusal = std::getenv("NO_COLOR");
  if ((refusal != nullptr && *refusal != 0) || !has_colors()) return;
  start_color();
  use_default_colors();
  init_pair(yellow, COLOR_YELLOW, -1);
  init_pair(red, COLOR_RED, -1);
}

void emphasise(Emphasis emphasis) {
  switch (emphasis) {
    case Emphasis::heading:
      attr_set(A_REVERSE, 0, nullptr);
      break;
    case Emphasis::board:
      attr_set(A_BOLD, 0, nullptr);
      break;
    case Emphasis::near_limit:
      attr_set(A_BOLD, COLORS > 0 ? yellow : 0, nullptr);
      break;
    case Emphasis::fault:
      attr_set(A_BOLD, COLORS > 0 ? red : 0, nullptr);
      break;
    case Emphasis::aside:
      attr_set(A_DIM, 0, nullptr);
      break;
    case Emphasis::none:
      attr_set(A_NORMAL, 0, nullptr);
  }
}

/// Returns `scrolled`, held within what there is to scroll.
int draw(const View& view, int scrolled) {
  const bool is_unicode = std::string_view(nl_langinfo(CODESET)) == "UTF-8";
  const Screen screen = lay_out(view, static_cast<std::size_t>(COLS), is_unicode);
  const auto count = static_cast<int>(screen.lines.size());
  scrolled = std::clamp(scrolled, 0, std::max(count - LINES, 0));
  werase(stdscr);
  for (int y = 0; y < std::min(LINES, count); ++y) {
    const Line& line = screen.lines[y < static_cast<int>(screen.fixed) ? y : y + scrolled];
    emphasise(line.emphasis);
    mvwaddstr(stdscr, y, 0, line.text.c_str());
  }
  wrefresh(stdscr);
  return scrolled;
}

int lines_to_scroll(int key) {
  const int page = std::max(LINES - 3, 1);
  if (key == KEY_DOWN || key == 'j') return 1;
  if (key == KEY_UP || key == 'k') return -1;
  if (key == KEY_NPAGE || key == ' ') return page;
  return key == KEY_PPAGE ? -page : 0;
}

}  // namespace

std::unique_ptr<Terminal> Terminal::open() {
  const char* name = std::getenv("TERM");
  if (isatty(STDOUT_FILENO) == 0 || name == nullptr || std::string_view(name) == "dumb") return {};
  std::setlocale(LC_CTYPE, "");
  SCREEN* opened = newterm(name, stdout, stdin);
  if (opened == nullptr) return {};
  cbreak();
  noecho();
  curs_set(0);
  keypad(stdscr, true);
  nodelay(stdscr, true);
  start_colours();
  return std::make_unique<Terminal>(opened);
}

Terminal::~Terminal() {
  endwin();
  delscreen(screen_);
}

void Terminal::show(const std::function<View()>& current, const std::function<bool()>& stop) {
  for (unsigned waits = 0; !stop();) {
    const int key = wgetch(stdscr);  // A resize comes as a key, too.
    if (key == 'q' || key == 'Q') return;
    if (key != ERR || waits++ % waits_between_draws == 0)
      scrolled_ = draw(current(), scrolled_ + lines_to_scroll(key));
    if (key == ERR) napms(key_wait_ms);
  }
}

}  // namespace wattbridge::top
