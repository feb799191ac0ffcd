#include "wattbridge/read.hpp"

#include "pipeline/reading.hpp"

namespace wattbridge {

std::unique_ptr<SampleReader> open_samples(const std::vector<std::string>& inputs,
                                           const ReadOptions& options) {
  return std::make_unique<Reading>(inputs, options);
}

Samples read_samples(const std::string& input, const ReadOptions& options) {
  return collect(*open_samples({input}, options));
}

}  // namespace wattbridge
