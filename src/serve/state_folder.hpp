#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "io/folder.hpp"
#include "serve/watched_board.hpp"

namespace wattbridge::serve {

/// What the daemon keeps on disk. Every file is replaced atomically, and is its owner's alone.
///
///     energy.jsonl        a line with the format's version, then a line for each board
///     models/BOARD.json   the calibrated model, an ordinary model file
///     labels/BOARD.csv    its labels, an ordinary sample table
class StateFolder {
 public:
  static constexpr int format_version = 1;

  /// Creates the folder and locks it. Throws if another process holds it.
  StateFolder(std::filesystem::path folder, Log log);

  /// Makes and locks the folder again if it or a part of it has gone, and says whether it had.
  bool restore_if_deleted();

  /// The boards' accounts, less the damaged lines. A file from a newer release throws.
  WatchedBoards load_accounts() const;
  void save_accounts(const WatchedBoards& boards) const;

  // These two are for a board that has a calibrator.

  /// Restores the labels, and the model unless the operator has since given another `base`.
  void load_calibration(WatchedBoard& board, const Model* base) const;
  void save_calibration(const WatchedBoard& board) const;

 private:
  void open();
  std::string path_of(const WatchedBoard& board, std::string_view folder,
                      std::string_view suffix) const;
  void set_aside(const std::string& path, std::string_view reason) const;

  std::filesystem::path folder_;
  Log log_;
  std::optional<FolderLock> lock_;
};

}  // namespace wattbridge::serve
