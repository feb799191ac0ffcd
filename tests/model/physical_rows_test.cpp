#include <gmock/gmock.h>

#include "numeric/vector_width.hpp"
#include "support/paths.hpp"
#include "support/toy_gpu.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/model_file.hpp"

namespace wattbridge {
namespace {

using Columns = std::vector<std::vector<double>>;

/// Rows within and beyond the labels. Some lack a counter, and they fill no whole number of blocks.
Columns rows_for(const Model& model) {
  Columns columns;
  for (const ModelInput& input : model.info().inputs) {
    const std::size_t k = columns.size();
    std::vector<double>& column = columns.emplace_back();
    for (std::size_t row = 0; row < 299; ++row) {
      const auto share = static_cast<double>((row * (7 + 4 * k) + k) % 53) / 40;
      column.push_back(row > 100 && row % 11 == k ? missing : share * input.max);
    }
  }
  return columns;
}

std::vector<double> predict_in_parts(const Model& model, const Columns& columns, std::size_t size) {
  std::vector<double> numbers;
  for (std::size_t first = 0; first < columns[0].size(); first += size) {
    const std::size_t rows = std::min(size, columns[0].size() - first);
    std::vector<std::span<const double>> inputs;
    for (const auto& column : columns) inputs.push_back(std::span(column).subspan(first, rows));
    Predictions out;
    model.predict(inputs, out.buffers(rows));
    for (std::size_t i = 0; i < rows; ++i) {
      numbers.insert(numbers.end(),
                     {out.watts[i], out.low_w[i], out.high_w[i], out.systematic_sd[i]});
    }
  }
  return numbers;
}

std::vector<Model> some_models() {
  const Gpu v100 = find_gpu("v100-pcie");
  const Gpu t4 = find_gpu("t4");
  const Model source = train(test::toy_samples(v100), v100).model;
  return {source, adapt(source, test::toy_samples(t4, {.labels = 21}), t4).model,
          adapt(source, test::toy_samples(t4, {.labels = 0}), t4).model,
          load_model(test::source_path("tests/data/models/v1-physical.json")),
          load_model(test::source_path("tests/data/models/v2-physical.json"))};
}

TEST(PhysicalRows, ARowGetsTheSameBitsAloneAndInABlockAtEveryVectorWidth) {
  for (const Model& model : some_models()) {
    const Columns columns = rows_for(model);
    const std::vector<double> alone = predict_in_parts(model, columns, 1);
    for (const auto width : {VectorWidth::portable, VectorWidth::avx2, VectorWidth::avx512}) {
      limit_vector_width(width);
      for (const std::size_t size : {1, 7, 20, 299}) {
        EXPECT_EQ(predict_in_parts(model, columns, size), alone) << size;
      }
    }
  }
}

}  // namespace
}  // namespace wattbridge
