#pragma once

// Data goes to standard output; progress, notes and errors go to standard error.

#include <span>
#include <string>
#include <string_view>

#include "wattbridge/fit_options.hpp"

namespace wattbridge::cli {

/// Writes to standard output, and throws if that fails.
void print(std::string_view text);
void print_to_stderr(std::string_view text);

void print_notes(std::span<const std::string> notes, std::span<const std::string> hidden = {});
void print_warnings(std::span<const std::string> warnings);

/// A progress line that appears once work has run for a moment, and that the next print erases.
/// It does nothing unless standard error is a terminal. Any thread may call it.
Progress terminal_progress();

}  // namespace wattbridge::cli
