#pragma once

#include <functional>
#include <memory>

#include "top/view.hpp"

struct screen;  // ncurses' own.

namespace wattbridge::top {

/// The whole terminal, which gets its earlier content and modes back at the end.
class Terminal {
 public:
  /// Null unless standard output is a terminal whose cursor can be moved.
  static std::unique_ptr<Terminal> open();

  explicit Terminal(screen* opened) : screen_(opened) {}
  ~Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;

  /// Draws the current view again and again, until `q` is pressed or `stop` is true.
  void show(const std::function<View()>& current, const std::function<bool()>& stop);

 private:
  screen* screen_;
  int scrolled_ = 0;
};

}  // namespace wattbridge::top
