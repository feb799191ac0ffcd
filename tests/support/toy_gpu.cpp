#include "support/toy_gpu.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "numeric/random.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge::test {

Samples toy_samples(const Gpu& gpu, const ToyOptions& options) {
  Random random(options.seed);
  Samples samples(options.rows);
  for (std::size_t row = 0; row < options.rows; ++row) {
    const double compute = random.uniform();
    const double memory = random.uniform(0, 0.8);
    const double speed = random.uniform(0.6, 1);
    const double share =
        0.15 + options.compute_share * compute * speed * speed + options.memory_share * memory;
    const double watts = gpu.tdp_w * share * (1 + 0.01 * random.normal());
    samples.add_text(column::workload).set(row, fmt::format("toy-{}", row % 20));
    samples.add_numbers("sm_active")[row] = compute;
    samples.add_numbers("dram_active")[row] = memory;
    samples.add_numbers(column::sm_clock)[row] = 1400 * speed;
    samples.add_numbers(column::power)[row] = row < options.labels ? watts : missing;
  }
  return samples;
}

std::string plain_csv(const Samples& samples) {
  const auto names = samples.column_names();
  std::string csv = join(names, ",") + "\n";
  for (std::size_t row = 0; row < samples.size(); ++row) {
    std::vector<std::string> cells;
    for (const std::string& name : names) {
      const double number = samples.number_at(name, row);
      cells.push_back(is_missing(number) ? std::string(samples.text_at(name, row))
                                         : fmt::format("{}", number));
    }
    csv += join(cells, ",") + "\n";
  }
  return csv;
}

}  // namespace wattbridge::test
