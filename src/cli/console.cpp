#include "cli/console.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <mutex>

#include <fmt/core.h>
#include <unistd.h>

#include "core/redact.hpp"
#include "io/output.hpp"

namespace wattbridge::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Standard error, whose last line may be a progress line that is yet to be erased.
class ErrorStream {
 public:
  void write(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    replace_progress(text, false);
  }

  void show_progress(std::string_view stage, std::size_t done, std::size_t total) {
    const std::scoped_lock lock(mutex_);
    if (Clock::now() < next_draw_) return;
    next_draw_ = Clock::now() + std::chrono::milliseconds(100);
    if (total == 0) {
      replace_progress(fmt::format("{}: {}", stage, done), true);
      return;
    }
    constexpr std::size_t width = 24;
    const std::size_t percent = std::min(done, total) * 100 / total;
    const std::string bar(percent * width / 100, '#');
    replace_progress(fmt::format("{} [{:{}}] {:3}%", stage, bar, width, percent), true);
  }

 private:
  void replace_progress(std::string_view text, bool is_progress) {
    if (progress_shown_) std::fputs("\r\x1b[K", stderr);
    if (!text.empty()) std::fwrite(text.data(), 1, text.size(), stderr);
    progress_shown_ = is_progress;
  }

  std::mutex mutex_;
  Clock::time_point next_draw_ = Clock::now() + std::chrono::milliseconds(300);
  bool progress_shown_ = false;
};

ErrorStream& error_stream() {
  static ErrorStream stream;
  return stream;
}

void print_each(std::string_view kind, std::span<const std::string> messages) {
  for (const std::string& message : messages) {
    print_to_stderr(fmt::format("{}: {}\n", kind, message));
  }
}

}  // namespace

void print(std::string_view text) {
  print_to_stderr({});
  write_file("-", text);
}

void print_to_stderr(std::string_view text) {
  error_stream().write(printable_lines(without_secrets(text)));
}

void print_notes(std::span<const std::string> notes, std::span<const std::string> hidden) {
  for (const std::string& note : notes) {
    if (std::ranges::find(hidden, note) == hidden.end()) print_each("note", {&note, 1});
  }
}

void print_warnings(std::span<const std::string> warnings) { print_each("warning", warnings); }

Progress terminal_progress() {
  if (::isatty(STDERR_FILENO) == 0) return {};
  return [&stream = error_stream()](std::string_view stage, std::size_t done, std::size_t total) {
    stream.show_progress(stage, done, total);
  };
}

}  // namespace wattbridge::cli
