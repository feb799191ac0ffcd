#include "wattbridge/model_file.hpp"

#include <filesystem>

#include <gmock/gmock.h>

#include "io/read_file.hpp"
#include "model/model_text.hpp"
#include "support/errors.hpp"
#include "support/paths.hpp"
#include "support/toy_gpu.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/read.hpp"

namespace wattbridge {
namespace {

using test::error_of;
using test::toy_samples;
using testing::HasSubstr;

class ModelFile : public testing::Test {
 protected:
  Model source(BaseKind kind = BaseKind::trees) const {
    return train(samples, gpu, {.method = Method::gated, .gated = {.base = kind}}).model;
  }

  const test::TempDir dir;
  const Gpu gpu = find_gpu("t4");
  const Samples samples = toy_samples(gpu, {.rows = 20});
};

std::string stored_model(std::string_view name) {
  return test::source_path("tests/data/models/" + std::string(name));
}

TEST_F(ModelFile, RoundTripsExactly) {
  for (const BaseKind kind : {BaseKind::trees, BaseKind::mlp}) {
    const Model model = adapt(source(kind), samples, find_gpu("l4"), {.seed = UINT64_MAX}).model;
    save_model(model, dir.path("m.json"));
    const Model loaded = load_model(dir.path("m.json"));
    EXPECT_EQ(loaded.id(), model.id());
    EXPECT_EQ(loaded.predict(samples).watts, model.predict(samples).watts);
    EXPECT_EQ(loaded.predict(samples).high_w, model.predict(samples).high_w);
    EXPECT_EQ(model_to_text(loaded), dir.read("m.json"));
  }
}

TEST_F(ModelFile, AHeadAloneIsSmallAndFindsItsBaseByHash) {
  const Model model = adapt(source(), samples, find_gpu("l4")).model;
  const std::string head = dir.write("heads/l4.json", model_to_text(model, {.head_only = true}));
  EXPECT_LT(std::filesystem::file_size(head), 5000);

  dir.write("heads/another-base.json", model_to_text(source(BaseKind::mlp)));
  dir.write("heads/not-a-model.json", "[");
  EXPECT_THAT(error_of([&] { load_model(head); }), HasSubstr("holds only an adapter"));

  const std::string base = dir.write("bases/t4.json", model_to_text(source()));
  EXPECT_EQ(load_model(head, {.base_paths = {base}}).id(), model.id());
  std::filesystem::rename(base, dir.path("heads/any-name.json"));
  EXPECT_EQ(load_model(head).predict(samples).watts, model.predict(samples).watts);
}

TEST_F(ModelFile, NamesEachKindOfDamage) {
  const std::string good = read_file(stored_model("v1-gated-trees.json"));
  const auto error_after = [&](std::string_view from, std::string_view to) {
    std::string text = good;
    text.replace(text.find(from), from.size(), to);
    return error_of([&] { model_from_text(text, "m"); });
  };
  EXPECT_THAT(error_after("\"format_version\": 1", "\"format_version\": 99"),
              HasSubstr("format version 99"));
  EXPECT_THAT(error_after("wattbridge-model", "other"), HasSubstr("not a wattbridge model"));
  EXPECT_THAT(error_after("\"peak\": ", "\"peak\": -"), HasSubstr("m: inputs[0].peak is -"));
  EXPECT_THAT(error_after("\"labels\": ", "\"labels\": 9"), HasSubstr("does not match its id"));
  EXPECT_THAT(error_after("\"offset\": ", "\"offset\": 9"), HasSubstr("base does not match"));
  EXPECT_THAT(error_after("\"left\": [1", "\"left\": [999"), HasSubstr("points outside the tree"));
  EXPECT_THAT(error_after("\"feature\": [", "\"feature\": [9"), HasSubstr("names a feature"));
  EXPECT_THAT(error_of([&] { model_from_text(good.substr(0, good.size() / 2)); }),
              HasSubstr("ends too early"));
}

// These files must never be regenerated: they stand for what users have stored.
TEST_F(ModelFile, Version1StillPredictsWhatItDid) {
  for (const std::string name : {"v1-gated-trees", "v1-gated-head", "v1-gated-mlp"}) {
    const std::string column = name + "_w";
    const Samples expected =
        read_samples(stored_model("v1-gated.csv"), {.extra_columns = {column}});
    const Predictions predicted = load_model(stored_model(name + ".json")).predict(expected);
    ASSERT_EQ(expected.size(), 8);
    for (std::size_t row = 0; row < expected.size(); ++row) {
      EXPECT_NEAR(predicted.watts[row], expected.number_at(column, row), 1e-3) << name;
    }
  }
}

TEST_F(ModelFile, Version2StillPredictsWhatItDid) {
  for (const std::string name : {"v2-physical", "v2-trees"}) {
    const Samples expected =
        read_samples(stored_model(name + ".csv"), {.extra_columns = {"predicted_w", "high_w"}});
    const Predictions predicted = load_model(stored_model(name + ".json")).predict(expected);
    ASSERT_EQ(expected.size(), 5);
    for (std::size_t row = 0; row < expected.size(); ++row) {
      EXPECT_NEAR(predicted.watts[row], expected.number_at("predicted_w", row), 1e-3) << name;
      EXPECT_NEAR(predicted.high_w[row], expected.number_at("high_w", row), 1e-3) << name;
    }
  }
}

}  // namespace
}  // namespace wattbridge
