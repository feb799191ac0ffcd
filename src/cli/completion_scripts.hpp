#pragma once

// Shell completion, written from the options that the commands declare so that it cannot go stale.

#include <string>

namespace wattbridge::cli {

std::string bash_completion();
std::string zsh_completion();
std::string fish_completion();

}  // namespace wattbridge::cli
