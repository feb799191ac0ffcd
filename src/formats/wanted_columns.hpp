#pragma once

#include <map>
#include <string>

#include <fmt/core.h>

#include "core/text.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// Columns that the user asked for, each with its name in the input. Labels and metrics come and
/// go, so only the end of a stream shows that it never had one.
struct WantedColumns {
  std::map<std::string, std::string, std::less<>> unseen;

  /// Takes each batch in turn, and throws at the last if a column was in none of them.
  void check_off(
      const Samples& batch, bool is_last, std::string_view origin,
      std::string_view cure = "An exporter's text comes from labels, and numbers from metrics") {
    std::erase_if(
        unseen, [&](const auto& entry) { return entry.second.empty() || batch.has(entry.first); });
    if (!is_last || unseen.empty()) return;
    const auto& [name, source] = *unseen.begin();
    throw Error(
        fmt::format("{}: there is no {} {}", origin, in_quotes(source),
                    name == source ? "in the input" : "to take " + printable(name) + " from"),
        "Check the spelling. " + std::string(cure));
  }
};

}  // namespace wattbridge
