#pragma once

#include <span>
#include <string>

#include "wattbridge/gpu.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// What `--gpu` means: a catalogue id, the name that a driver prints, or a JSON file.
Gpu named_gpu(const std::string& name_or_path);

/// The part that `samples` come from: the one that their `gpu` column names, or else the one in
/// X.json beside each X.csv of `paths`. Such a file also wins over the catalogue when it describes
/// the part that the column names. Throws if there is no part, or more than one.
Gpu identify_gpu(const Samples& samples, std::span<const std::string> paths = {});

}  // namespace wattbridge
