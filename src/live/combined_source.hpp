#pragma once

#include <memory>

#include "live/source.hpp"

namespace wattbridge {

/// The rows of `main`, with the columns that it lacks filled in from the row of `extra` that has
/// the same UUID. If `extra` fails, `main` goes on alone.
std::unique_ptr<Source> combine(std::unique_ptr<Source> main, std::unique_ptr<Source> extra);

}  // namespace wattbridge
