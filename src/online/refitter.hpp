#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "core/boards.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge::online {

struct FitRequest {
  BoardName board;
  Gpu gpu;
  /// The part's model, for the board to get a head on. There is none until a first board has one.
  std::optional<Model> part{};
  /// The operator's model, to adapt where `part` will not do, or nothing for the built-in prior. It
  /// is never an earlier refit, so that old labels are not counted again.
  std::optional<Model> base{};
  Samples labels;
};

struct FitResult {
  std::string board;
  std::optional<Model> model{};
  std::string failure{};
};

/// Fits heads one at a time, on a thread of its own.
class Refitter {
 public:
  Refitter();

  void submit(FitRequest request);
  /// The fits that have ended since the last call.
  std::vector<FitResult> take_results();
  /// Blocks until no fit is waiting or running.
  void wait();

 private:
  void work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<FitRequest> requests_;  ///< The first stays here while it runs.
  std::vector<FitResult> results_;
  std::jthread thread_;  ///< Last, so that it ends before the members that it uses.
};

}  // namespace wattbridge::online
