#pragma once

#include <memory>
#include <string>
#include <vector>

#include "wattbridge/read_options.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// Streams the rows of logs and sample tables, one input after the other. An input is a file, plain
/// or gzipped, a folder of them, or "-" for standard input. Formats are found from the content.
std::unique_ptr<SampleReader> open_samples(const std::vector<std::string>& inputs,
                                           const ReadOptions& options = {});

/// All the rows of one input. Use `open_samples` and `collect` to get the reader's notes too.
Samples read_samples(const std::string& input, const ReadOptions& options = {});

}  // namespace wattbridge
