// The daemon, fed a log's rows at the log's times, books what `energy` sums from the file.

#include <gmock/gmock.h>

#include "io/json.hpp"
#include "serve/fleet.hpp"
#include "serve/predict_api.hpp"
#include "support/paths.hpp"
#include "wattbridge/energy.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/read.hpp"

namespace wattbridge::serve {
namespace {

std::map<std::string, double> served_joules(const Samples& log) {
  Fleet fleet({.rules = {.max_step_s = 150, .stale_after_s = 1e6}, .recalibrate = false});
  const auto times = log.numbers(column::timestamp);
  for (std::size_t row = 0; row < log.size();) {
    std::vector<std::size_t> scrape = {row++};
    while (row < log.size() && times[row] == times[scrape[0]]) scrape.push_back(row++);
    fleet.update(log.select(scrape), times[scrape[0]]);
  }
  std::map<std::string, double> joules;
  for (const auto& [key, board] : fleet.boards()) {
    for (const auto& [share, series] : board.account.series) {
      joules[std::string(share.first[column::pod]).append(share_name(share.second))] +=
          series.joules;
    }
  }
  return joules;
}

TEST(Parity, TheDaemonBooksWhatEnergySums) {
  for (const char* name :
       {"boards/uuid-on-some-rows.csv", "counter/leap.csv", "counter/misread.csv",
        "counter/renumbered.csv", "counter/slower-than-rows.csv", "time/ntp.csv",
        "time/month-end-gap.csv", "vendors/amd-cpx.prom"}) {
    const std::string path = test::source_path(std::string("tests/cases/") + name);
    const Samples sums = sum_energy(*open_samples({path}), {.by = {"pod"}}).table;
    auto served = served_joules(read_samples(path));
    ASSERT_FALSE(sums.empty()) << name;
    for (std::size_t row = 0; row < sums.size(); ++row) {
      const auto key =
          std::string(sums.text_at(column::pod, row)).append(sums.text_at("share", row));
      EXPECT_NEAR(served[key], sums.number_at(column::energy, row), 1e-6) << name << " " << key;
    }
  }
}

TEST(Parity, ARequestIsCleanedLikeAFile) {
  const test::TempDir folder;
  const Samples file = read_samples(folder.write("row.csv", "gr_active,sm_active\n0.9,0\n"));
  const Model model = prior_model(find_gpu("t4"), file.column_names());
  const Reply reply =
      answer_predict(R"({"gpu": "t4", "samples": [{"gr_active": 0.9, "sm_active": 0}]})",
                     [&](const BoardName&, const Counters&) { return Model(model); }, {});
  const Json json = Json::parse(reply.body->front(), "reply");
  const JsonField row = JsonField(json, "reply")["predictions"].items().at(0);
  EXPECT_NEAR(row["predicted_w"].number(), model.predict(file).watts[0], 1e-3);
  EXPECT_THAT(row["flags"].texts(), testing::Contains("missing_counter"));
}

}  // namespace
}  // namespace wattbridge::serve
