#include "serve/state_folder.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "formats/table_writer.hpp"
#include "io/read_file.hpp"
#include "model/headed_model.hpp"
#include "model/model_folder.hpp"
#include "model/model_text.hpp"
#include "serve/account_json.hpp"
#include "wattbridge/read.hpp"

namespace wattbridge::serve {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view accounts_file = "energy.jsonl";
constexpr std::string_view format_name = "wattbridge-state";

class NewerFormat : public Error {
 public:
  using Error::Error;
};

/// Takes the state from the sight of others, since it names tenants, and removes what a process
/// that was killed while it saved has left. A folder that holds other things too keeps its mode.
void tidy(const fs::path& folder) {
  std::error_code ignored;
  const auto hide = [&](const fs::path& path) {
    fs::permissions(path, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove,
                    ignored);
  };
  bool is_shared = false;
  for (fs::recursive_directory_iterator entry(folder, ignored), end; entry != end;
       entry.increment(ignored)) {
    const std::string name = entry->path().filename();
    if (name.starts_with(".wattbridge-") && name.ends_with(".tmp")) {
      fs::remove(*entry, ignored);
    } else if (entry.depth() > 0 || name.starts_with(accounts_file) ||
               word_index("models labels lock", name)) {
      hide(*entry);
    } else {
      is_shared = true;
      entry.disable_recursion_pending();
    }
  }
  if (!is_shared) hide(folder);
}

void check_header(const JsonField& header, const std::string& path) {
  if (header["format"].text() != format_name)
    throw header["format"].error("is not that of a state");
  const auto version = header["version"].integer(1, std::numeric_limits<int>::max());
  if (version > StateFolder::format_version) {
    throw NewerFormat(fmt::format("{} has format version {}, and this release reads up to {}", path,
                                  version, StateFolder::format_version),
                      "Run the newer wattbridge, or pass another --state folder");
  }
}

void read_line(std::string_view line, std::size_t number, const std::string& path,
               WatchedBoards& boards) {
  const std::string origin = fmt::format("{}:{}", path, number);
  const Json json = Json::parse(line, origin);
  const JsonField record(json, origin);
  if (number == 1) return check_header(record, path);
  Account account = account_from_json(record);
  WatchedBoard& board = boards[account.id.key()];
  board.account = std::move(account);
}

/// Whether `model` is what recalibration makes of `base`, which is null for the built-in prior.
bool descends_from(const Model& model, const Model* base) {
  if (base == nullptr) return true;
  const auto& sources = model.info().origin.sources;
  return std::ranges::count(sources, plain_model(*base).id(), &SourceModel::id) > 0 ||
         (head_of(model) != nullptr && plain_id(model) == plain_id(*base));
}

}  // namespace

StateFolder::StateFolder(fs::path folder, Log log)
    : folder_(std::move(folder)), log_(std::move(log)) {
  open();
}

void StateFolder::open() {
  lock_.emplace(folder_, "wattbridge serve", "lock");
  make_folder(folder_ / "models");
  make_folder(folder_ / "labels");
  tidy(folder_);
}

bool StateFolder::restore_if_deleted() {
  const auto is_there = [&](const char* name) { return fs::exists(folder_ / name); };
  if (lock_ && is_there("lock") && is_there("models") && is_there("labels")) return false;
  open();
  log_(fmt::format("the state in {} was deleted, and is written again", folder_.string()));
  return true;
}

WatchedBoards StateFolder::load_accounts() const {
  const std::string path = folder_ / accounts_file;
  if (!fs::exists(path)) return {};
  // Read as bytes, since damage to one line must not make the rest look like another encoding.
  const std::string text = read_file(path, fs::file_size(path));
  WatchedBoards boards;
  std::size_t number = 0;
  std::size_t damaged = 0;
  std::string first_fault;
  for (const std::string_view line : split(text, '\n')) {
    try {
      if (++number == 1 || !line.empty()) read_line(line, number, path, boards);
    } catch (const NewerFormat&) {
      throw;
    } catch (const Error& error) {
      if (damaged++ == 0) first_fault = error.cause();
    }
  }
  if (damaged > 0) {
    std::error_code ignored;
    fs::copy_file(path, path + ".damaged", fs::copy_options::overwrite_existing, ignored);
    log_(fmt::format("{}; going on without {}, and keeping a copy as {}.damaged", first_fault,
                     count_of(damaged, "damaged line"), path));
  }
  return boards;
}

void StateFolder::save_accounts(const WatchedBoards& boards) const {
  Output output(folder_ / accounts_file, Output::Mode::owner_only);
  output.write(
      Json::object().set("format", format_name).set("version", format_version).compact_text() +
      "\n");
  for (const auto& [key, board] : boards) output.write(account_to_json(board.account) + "\n");
  output.commit();
}

void StateFolder::load_calibration(WatchedBoard& board, const Model* base) {
  const auto load = [&](const std::string& path, const auto& read) {
    try {
      if (fs::exists(path)) read(path);
    } catch (const Error& error) {
      set_aside(path, error.cause());
    }
  };
  load(path_of(board, "labels", ".csv"), [&](const std::string& path) {
    *board.calibrator = online::Calibrator(read_samples(path));
  });
  load(path_of(board, "models", ".json"), [&](const std::string& path) {
    Model model = load_board_model(path);
    if (!descends_from(model, base)) {
      log_(fmt::format("{} was not calibrated from this --model, and is not used", path));
      return;
    }
    board.model = std::move(model);
    board.origin = ModelOrigin::calibrated;
  });
}

Model StateFolder::load_board_model(const std::string& path) {
  if (!has_json_format(path, head_format_name)) return load_model(path);
  StoredHead head = read_head_file(path);
  const std::string part_path = folder_ / "models" / part_file_name(head.model_id);
  if (!loaded_parts_.contains(part_path)) loaded_parts_.emplace(part_path, load_model(part_path));
  return with_stored_head(loaded_parts_.at(part_path), std::move(head));
}

void StateFolder::save_board_model(const std::string& path, const Model& model) {
  has_saved_models_ = true;
  const Head* head = head_of(model);
  if (head == nullptr) return write_file(path, model_to_text(model), Output::Mode::owner_only);
  // The part's model goes first, so that a crash leaves no head without one.
  const std::string id = plain_id(model);
  write_file(folder_ / "models" / part_file_name(id), model_to_text(part_model(model)),
             Output::Mode::owner_only);
  write_file(path, head_to_json(*head, id).text(), Output::Mode::owner_only);
}

void StateFolder::remove_unused_parts() {
  if (!std::exchange(has_saved_models_, false)) return;
  std::set<fs::path> unused;
  std::set<fs::path> used;
  for (const fs::path file : files_in_model_folder(folder_ / "models")) {
    if (is_part_file_name(file.filename().string())) {
      unused.insert(file);
    } else if (has_json_format(file, head_format_name)) {
      try {
        used.insert(file.parent_path() / part_file_name(read_head_file(file).model_id));
      } catch (const Error&) {
        return;  // It may be of any of them. It is set aside when its board is next seen.
      }
    }
  }
  for (const fs::path& file : unused) {
    if (used.contains(file)) continue;
    std::error_code ignored;
    fs::remove(file, ignored);
    loaded_parts_.erase(file);
  }
}

void StateFolder::save_calibration(const WatchedBoard& board) {
  if (board.origin == ModelOrigin::calibrated) {
    save_board_model(path_of(board, "models", ".json"), *board.model);
  }
  const Samples labels = board.calibrator->labels().table();
  if (labels.empty()) return;
  write_table(path_of(board, "labels", ".csv"), labels, Output::Mode::owner_only);
}

std::string StateFolder::path_of(const WatchedBoard& board, std::string_view folder,
                                 std::string_view suffix) const {
  return folder_ / folder / board_file_name(board.account.id.key()).append(suffix);
}

void StateFolder::set_aside(const std::string& path, std::string_view reason) const {
  std::error_code ignored;
  fs::rename(path, path + ".damaged", ignored);
  log_(fmt::format("{}; going on without it, and keeping it as {}.damaged", reason, path));
}

}  // namespace wattbridge::serve
