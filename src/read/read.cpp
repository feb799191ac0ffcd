#include "wattbridge/read.hpp"

#include "read/input_reader.hpp"

namespace wattbridge {

std::unique_ptr<SampleReader> open_samples(const std::vector<std::string>& inputs,
                                           const ReadOptions& options) {
  return std::make_unique<InputReader>(inputs, options);
}

Samples read_samples(const std::string& input, const ReadOptions& options) {
  return collect(*open_samples({input}, options));
}

}  // namespace wattbridge
