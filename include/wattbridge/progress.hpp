#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace wattbridge {

/// Told how far long work has come. `total` is 0 when unknown. Throwing cancels the work.
using Progress = std::function<void(std::string_view stage, std::size_t done, std::size_t total)>;

}  // namespace wattbridge
