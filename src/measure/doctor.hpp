#pragma once

#include <string>

#include "live/open_source.hpp"

namespace wattbridge {

/// For a person: the node's GPUs, what each source gives for them, and what to enable for more.
/// Throws if no source works.
std::string examine_node(const SourceOptions& options);

/// The GPU file that the driver's figures imply for the first device that `options` pick.
std::string draft_gpu_file(const SourceOptions& options);

}  // namespace wattbridge
