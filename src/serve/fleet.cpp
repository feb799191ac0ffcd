#include "serve/fleet.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/text.hpp"

namespace wattbridge::serve {
namespace {

constexpr double errors_remembered = 32;

void track_error(Board& board, double error) {
  if (is_missing(error)) return;
  board.error_weight = std::min(board.error_weight + 1, errors_remembered);
  board.error =
      is_missing(board.error) ? error : std::lerp(board.error, error, 1 / board.error_weight);
}

}  // namespace

Fleet::Fleet(FleetOptions options)
    : options_(std::move(options)), shelf_(options_.models, options_.gpu) {
  if (options_.state_folder.empty()) return;
  state_.emplace(options_.state_folder, options_.log);
  boards_ = state_->load_accounts();
}

void Fleet::update(Samples samples, double time_s) {
  collect_fits();
  for (auto& [key, board] : boards_) board.account.clear_power();

  std::ranges::fill(samples.add_numbers(column::timestamp), time_s);
  energy::SnapshotAssembler assembler(
      [this](const energy::Snapshot& snapshot) { update_board(snapshot); });
  assembler.add(samples);
  assembler.finish();

  if (!samples.empty()) forget_absent_boards(time_s);
  for (const std::string& note : shelf_.take_notes()) options_.log(note);
}

void Fleet::update_board(const energy::Snapshot& snapshot) {
  Board* board = admit(snapshot.board);
  if (board == nullptr) return;
  const std::optional<online::Label> label = board->labeller.next(snapshot);
  if (label && !board->calibrator) start_calibrating(*board);

  if (board->origin != ModelOrigin::calibrated) {
    const Choice choice = choose_model(snapshot.board.gpu, snapshot.counters);
    if (choice.model != nullptr) {
      board->model = *choice.model;
      board->origin = choice.origin;
    }
  }
  board->account.update(snapshot, board->model ? &*board->model : nullptr, options_.rules);
  if (label && board->model) learn(*board, *label);
}

Board* Fleet::admit(const energy::BoardId& id) {
  const std::string key = id.key();
  if (boards_.size() >= max_boards && !boards_.contains(key)) {
    if (!std::exchange(overflow_logged_, true)) {
      options_.log(fmt::format("boards past the first {} are left out", max_boards));
    }
    return nullptr;
  }
  Board& board = boards_[key];
  board.account.id = id;
  return &board;
}

Fleet::Choice Fleet::choose_model(std::string_view name, const Counters& counters) {
  if (const Model* given = shelf_.given(name)) return {given, ModelOrigin::given};
  if (const auto sibling = calibrated_parts_.find(name); sibling != calibrated_parts_.end()) {
    return {&sibling->second, ModelOrigin::sibling};
  }
  return {shelf_.find(name, counters), ModelOrigin::prior};
}

std::optional<Model> Fleet::model_of_part(std::string_view name, const Counters& counters) {
  const auto sibling = std::ranges::find_if(
      calibrated_parts_, [&](const auto& part) { return same_part(part.first, name); });
  const Model* model =
      choose_model(sibling == calibrated_parts_.end() ? name : sibling->first, counters).model;
  shelf_.take_notes();  // A client's question is no news for the operator.
  return model == nullptr ? std::nullopt : std::optional(*model);
}

void Fleet::start_calibrating(Board& board) {
  if (!options_.recalibrate || calibrators_ == max_calibrated_boards) return;
  if (++calibrators_ == max_calibrated_boards) {
    options_.log(fmt::format("boards past the first {} are not recalibrated", calibrators_));
  }
  board.calibrator = std::make_unique<online::Calibrator>();
  if (!state_) return;
  state_->load_calibration(board, shelf_.given(board.account.id.gpu));
  if (board.origin == ModelOrigin::calibrated) offer_to_siblings(board);
}

void Fleet::learn(Board& board, const online::Label& label) {
  track_error(board, online::relative_error(*board.model, label));
  if (!board.calibrator) return;
  const energy::BoardId& id = board.account.id;

  online::Outcome outcome = board.calibrator->observe(label, *board.model);
  if (outcome.drift) {
    ++board.drifts;
    options_.log(fmt::format("{} draws {:+.0f}% for the same work; refitting", id.description(),
                             100 * (*outcome.drift - 1)));
  }
  if (outcome.swap) swap_model(board, std::move(*outcome.swap));
  if (auto labels = board.calibrator->begin_fit()) {
    const Model* given = shelf_.given(id.gpu);
    refitter_.submit({.board = id.key(),
                      .gpu = board.model->info().gpu,
                      .base = given == nullptr ? std::nullopt : std::optional(*given),
                      .labels = std::move(*labels)});
  }
}

void Fleet::swap_model(Board& board, online::Outcome::Swap swap) {
  options_.log(fmt::format(
      "{} has a new model, {:.12}: {:.1f}% off on later samples, against {:.1f}%",
      board.account.id.description(), swap.model.id(), 100 * swap.new_error, 100 * swap.old_error));
  board.model = std::move(swap.model);
  board.origin = ModelOrigin::calibrated;
  board.model_unsaved = true;
  board.error = swap.new_error;
  board.error_weight = online::Calibrator::trial_labels;
  ++board.swaps;
  offer_to_siblings(board);
}

void Fleet::offer_to_siblings(const Board& board) {
  Model& best = calibrated_parts_.try_emplace(board.account.id.gpu, *board.model).first->second;
  if (board.model->info().origin.labels >= best.info().origin.labels) best = *board.model;
}

void Fleet::collect_fits() {
  for (online::FitResult& result : refitter_.take_results()) {
    const auto found = boards_.find(result.board);
    if (found == boards_.end() || !found->second.calibrator) continue;
    if (!result.model) {
      options_.log(fmt::format("{} keeps its model, since the refit failed: {}",
                               found->second.account.id.description(), result.failure));
    }
    found->second.calibrator->propose(std::move(result.model));
  }
}

void Fleet::forget_absent_boards(double time_s) {
  std::erase_if(boards_, [&](const auto& entry) {
    const bool gone = time_s - entry.second.account.seen_s() > forget_after_s;
    if (gone && entry.second.calibrator) --calibrators_;
    return gone;
  });
}

void Fleet::commit() {
  if (state_) state_->save_accounts(boards_);
  for (auto& [key, board] : boards_) board.account.publish();
  for (auto& [key, board] : boards_) {
    if (state_ && board.model_unsaved) state_->save_calibration(board);
    board.model_unsaved = false;
  }
}

void Fleet::save_labels() const {
  for (const auto& [key, board] : boards_) {
    if (state_ && board.calibrator) state_->save_calibration(board);
  }
}

}  // namespace wattbridge::serve
