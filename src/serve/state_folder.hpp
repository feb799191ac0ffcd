#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "io/folder.hpp"
#include "serve/watched_board.hpp"

namespace wattbridge::serve {

/// What the daemon keeps on disk. Every file is replaced atomically, and is its owner's alone.
///
///     energy.jsonl          a line with the format's version, then a line for each board
///     models/BOARD.json     the board's head, or from the first release a whole model
///     models/model-ID.json  a part's model, which heads name by its id
///     labels/BOARD.csv      the board's labels, an ordinary sample table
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
  void load_calibration(WatchedBoard& board, const Model* base);
  void save_calibration(const WatchedBoard& board);

  /// Removes the models of parts that no head names any more.
  void remove_unused_parts();

 private:
  void open();
  Model load_board_model(const std::string& path);
  void save_board_model(const std::string& path, const Model& model);
  std::string path_of(const WatchedBoard& board, std::string_view folder,
                      std::string_view suffix) const;
  void set_aside(const std::string& path, std::string_view reason) const;

  std::filesystem::path folder_;
  Log log_;
  std::optional<FolderLock> lock_;
  std::map<std::string, Model> loaded_parts_;  ///< By path, so that boards share them.
  bool has_saved_models_ = false;
};

}  // namespace wattbridge::serve
