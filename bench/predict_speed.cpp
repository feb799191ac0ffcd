// Times a model on a table held in memory, in CPU time, and prints JSON for speed.py.
//
//     predict_speed MODEL SAMPLES
//
// `widths` has the batch's time with each instruction set that this processor has. Only the default
// method's own loops follow that choice.

#include <algorithm>
#include <array>
#include <ctime>
#include <limits>

#include <fmt/format.h>

#include "numeric/vector_width.hpp"
#include "wattbridge/model_file.hpp"
#include "wattbridge/read.hpp"

namespace wattbridge {
namespace {

/// The best of several runs, in nanoseconds a row.
template <class Work>
double time_per_row(std::size_t rows, const Work& work) {
  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run < 5; ++run) {
    const std::clock_t start = std::clock();
    work();
    best = std::min(best, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  return 1e9 * best / static_cast<double>(rows);
}

void measure(const Model& model, const Samples& samples) {
  const auto columns = model.input_columns(samples);
  Predictions predictions;
  const PredictionBuffers all = predictions.buffers(samples.size());
  const double batch = time_per_row(samples.size(), [&] { model.predict(columns, all); });

  Predictions prediction;
  const PredictionBuffers one = prediction.buffers(1);
  auto cells = columns;
  const std::size_t rows = std::min<std::size_t>(samples.size(), 20'000);
  const double single = time_per_row(rows, [&] {
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t k = 0; k < cells.size(); ++k) {
        if (!columns[k].empty()) cells[k] = columns[k].subspan(row, 1);
      }
      model.predict(cells, one);
    }
  });

  constexpr std::array names = {"portable", "AVX2", "AVX-512"};
  std::vector<std::string> widths;
  for (int width = static_cast<int>(vector_width()); width >= 0; --width) {
    limit_vector_width(static_cast<VectorWidth>(width));
    const double time = time_per_row(samples.size(), [&] { model.predict(columns, all); });
    widths.push_back(fmt::format(R"("{}": {:.1f})", names.at(width), time));
  }
  fmt::print("{{\"batch_ns\": {:.1f}, \"single_ns\": {:.1f}, \"widths\": {{{}}}}}\n", batch, single,
             fmt::join(widths, ", "));
}

}  // namespace
}  // namespace wattbridge

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: predict_speed MODEL SAMPLES\n", stderr);
    return 2;
  }
  try {
    const wattbridge::Model model = wattbridge::load_model(argv[1]);
    wattbridge::measure(
        model, wattbridge::read_samples(argv[2], {.extra_columns = model.extra_columns()}));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
