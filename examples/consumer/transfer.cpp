// Trains on one GPU, adapts to another, and predicts.

#include <iostream>

#include <wattbridge/fit.hpp>
#include <wattbridge/model_file.hpp>
#include <wattbridge/read.hpp>

int main(int argc, char** argv) {
  using namespace wattbridge;
  if (argc != 5) {
    std::cerr << "usage: transfer SOURCE_SAMPLES SOURCE_GPU TARGET_SAMPLES TARGET_GPU\n";
    return 2;
  }
  try {
    const Model source = train(read_samples(argv[1]), find_gpu(argv[2])).model;

    const Samples samples = read_samples(argv[3]);
    const Fit fit = adapt(source, samples, find_gpu(argv[4]), {.seed = 1});
    std::cout << fit.summary.report() << '\n';
    save_model(fit.model, "target-model.json");

    const Predictions predicted = fit.model.predict(samples);
    std::cout << "The first row draws " << predicted.watts[0] << " W (" << predicted.low_w[0]
              << " to " << predicted.high_w[0] << ")\n";
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
