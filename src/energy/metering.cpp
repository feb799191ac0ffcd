#include "energy/metering.hpp"

#include <algorithm>
#include <mutex>

#include "core/lead.hpp"
#include "core/parallel.hpp"

namespace wattbridge::energy {
namespace {

// Enough for a model to be called well, and few enough to stay in the cache.
constexpr std::size_t moments_at_once = 1024;
// What sinks hold until they are merged grows with their boards' rows.
constexpr std::size_t rows_at_once = 1U << 20U;
constexpr std::size_t fewest_boards_at_once = 64;

/// One board's way to a selector that all threads share.
class SharedModels {
 public:
  SharedModels(ModelSelector& models, std::mutex& mutex) : models_(&models), mutex_(&mutex) {}

  const Model* operator()(const BoardName& board, const Counters& counters) {
    const std::pair asked(&board, counters.presence());
    if (std::exchange(asked_, asked) != asked) {
      const std::scoped_lock lock(*mutex_);
      const Model* model = models_->find(board, counters);
      model_ = model != nullptr ? std::optional(*model) : std::nullopt;
    }
    return model_ ? &*model_ : nullptr;
  }

 private:
  ModelSelector* models_;
  std::mutex* mutex_;
  std::pair<const BoardName*, std::uint64_t> asked_{};
  std::optional<Model> model_;
};

struct MeteredBoard {
  timeline::Rules rules{};
  std::unique_ptr<BoardSink> sink{};
  Findings findings{};
  ReadReport cleaning{};

  void meter(const timeline::Collector& rows, const timeline::Board& board,
             const MeteringOptions& options, ModelFinder find_model) {
    const timeline::Timeline timeline = make_timeline(rows, board, rules, cleaning);
    findings.begin(board, timeline);
    Ledger ledger(options.rules);
    PredictionQueue queue;
    Posting posting{&ledger, &timeline, std::move(find_model)};
    for (; posting.first < timeline.size(); posting.first = posting.end) {
      // Too few readings at the end could not show whether to believe the counter.
      const bool is_last = timeline.size() - posting.first < 2 * moments_at_once;
      posting.end = is_last ? timeline.size() : posting.first + moments_at_once;
      post({&posting, 1}, queue);
      if (is_last) ledger.flush();
      ledger.keep_within(options.period);
      if (options.wants_findings) findings.add(ledger, timeline.dated);
      sink->add(timeline, ledger);
    }
    if (options.wants_findings) findings.end(timeline, options.period);
    if (options.max_gap_s) findings.longest_step_s = *options.max_gap_s;
  }
};

}  // namespace

Findings meter_boards(const timeline::Collector& rows, ModelSelector& models,
                      const MeteringOptions& options,
                      const std::function<std::unique_ptr<BoardSink>()>& make_sink) {
  const std::vector<timeline::Board> boards = find_boards(rows, models.default_part());
  Findings findings{.untimed_rows = rows.untimed_rows()};
  ReadReport cleaning;
  std::mutex mutex;
  for (std::size_t first = 0; first < boards.size();) {
    std::vector<MeteredBoard> wave;
    for (std::size_t size = 0; first + wave.size() < boards.size() &&
                               (size < rows_at_once || wave.size() < fewest_boards_at_once);) {
      const timeline::Board& board = boards[first + wave.size()];
      wave.push_back({{models.tdp_w(board.name().gpu), models.default_part(), options.max_gap_s,
                       options.assumed_utc},
                      make_sink()});
      size += board.rows;
    }
    run_in_parallel(wave.size(), options.threads, [&](std::size_t k) {
      wave[k].meter(rows, boards[first + k], options, SharedModels(models, mutex));
    });
    for (MeteredBoard& board : wave) {
      board.sink->merge();
      findings.merge(board.findings);
      cleaning.take(board.cleaning);
    }
    first += wave.size();
  }
  for (std::string& remark : cleaning.findings()) findings.remarks.insert(std::move(remark));
  findings.routine_remarks = cleaning.routine_notes(options.rules.splits, true);
  return findings;
}

void meter_batch(Samples batch, double time_s, double max_step_s, ModelSelector& models,
                 const std::function<LiveBoard(const BoardName&, bool)>& find) {
  constexpr std::size_t boards_at_once = 256;
  std::ranges::fill(batch.add_numbers(column::timestamp), time_s);
  batch.remove(column::lead_time);
  timeline::Collector rows(SIZE_MAX);
  rows.add(std::exchange(batch, {}));
  const std::vector<timeline::Board> boards = find_boards(rows, models.default_part());
  ReadReport discarded;
  PredictionQueue queue;
  std::vector<timeline::Timeline> timelines;
  timelines.reserve(boards_at_once);
  std::vector<Posting> postings;
  std::vector<decltype(LiveBoard::take)> takers;
  for (const timeline::Board& board : boards) {
    LiveBoard live = find(board.name(), !board.power.is_empty() || !board.energy.is_empty());
    if (live.ledger != nullptr) {
      takers.push_back(std::move(live.take));
      const timeline::Rules rules{.tdp_w = models.tdp_w(board.name().gpu),
                                  .part = models.default_part(),
                                  .recent = live.recent};
      postings.push_back(
          {.ledger = live.ledger,
           .timeline = &timelines.emplace_back(make_timeline(rows, board, rules, discarded)),
           .find_model = std::move(live.find_model),
           .max_step_s = max_step_s});
    }
    if (postings.size() < boards_at_once && &board != &boards.back()) continue;
    post(postings, queue);
    for (std::size_t k = 0; k < takers.size(); ++k) takers[k](timelines[k]);
    takers.clear();
    postings.clear();
    timelines.clear();
  }
}

}  // namespace wattbridge::energy
