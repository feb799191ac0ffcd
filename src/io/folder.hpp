#pragma once

#include <string>

namespace wattbridge {

/// Creates a folder and its parents, unless it is there. Throws unless it can then be written to.
void make_folder(const std::string& path);

}  // namespace wattbridge
