// What the bodies of the POST routes have in common.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "io/json.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge::serve {

inline constexpr std::size_t max_request_rows = 10'000;

/// A misspelt option must not pass for one that was left out.
void refuse_unknown_keys(const JsonField& object, std::initializer_list<std::string_view> known);

std::optional<double> optional_number(const JsonField& object, std::string_view key);

/// An array of objects whose keys are columns of the sample table, or among `own_counters`.
Samples read_rows(const JsonField& array, std::span<const std::string> own_counters);

}  // namespace wattbridge::serve
