#include "serve/state_folder.hpp"

#include <algorithm>
#include <cerrno>
#include <limits>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "formats/table_writer.hpp"
#include "io/hash.hpp"
#include "io/line_reader.hpp"
#include "io/system_error.hpp"
#include "serve/account_json.hpp"
#include "wattbridge/model_file.hpp"
#include "wattbridge/read.hpp"

namespace wattbridge::serve {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view accounts_file = "energy.jsonl";
constexpr std::string_view format_name = "wattbridge-state";
constexpr std::size_t longest_name = 100;

class NewerFormat : public Error {
 public:
  using Error::Error;
};

/// A UUID stays as it is. Other keys come from outside, and must not steer the path.
std::string file_name(const std::string& key) {
  std::string name = key.substr(0, longest_name);
  std::ranges::replace_if(
      name, [](char c) { return !is_letter(c) && !is_digit(c) && c != '-'; }, '_');
  return name == key ? name : name + "-" + sha256(key).substr(0, 8);
}

/// A process that is killed while it saves leaves its temporary file.
void remove_leftovers(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(".wattbridge-") && name.ends_with(".tmp")) fs::remove(entry, ignored);
  }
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

Boards read_accounts(LineReader& lines) {
  Boards boards;
  for (std::string_view line; lines.next(line);) {
    const std::string origin = fmt::format("{}:{}", lines.name(), lines.line_number());
    const Json json = Json::parse(line, origin);
    const JsonField record(json, origin);
    if (lines.line_number() == 1) {
      check_header(record, lines.name());
      continue;
    }
    Account account = account_from_json(record);
    Board& board = boards[account.id.key()];
    board.account = std::move(account);
  }
  return boards;
}

/// Whether `model` is what recalibration makes of `base`, which is null for the built-in prior.
bool descends_from(const Model& model, const Model* base) {
  if (base == nullptr) return true;
  const auto& sources = model.info().origin.sources;
  return std::ranges::count(sources, base->id(), &SourceModel::id) > 0;
}

}  // namespace

StateFolder::StateFolder(fs::path folder, Log log)
    : folder_(std::move(folder)), log_(std::move(log)) {
  const std::array folders = {folder_, folder_ / "models", folder_ / "labels"};
  for (const fs::path& path : folders) {
    std::error_code failure;
    fs::create_directories(path, failure);
    if (failure) throw file_error(path.string(), "create the folder", failure.value());
  }
  const std::string lock_path = folder_ / "lock";
  lock_ = ::open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (lock_ < 0) throw file_error(lock_path, "write", errno);
  if (::flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    ::close(lock_);
    throw Error(
        fmt::format("{} is in use by another wattbridge serve", printable(folder_.string())),
        "Stop that one, or pass another --state folder");
  }
  for (const fs::path& path : folders) remove_leftovers(path);
}

StateFolder::~StateFolder() { ::close(lock_); }

Boards StateFolder::load_accounts() const {
  const std::string path = folder_ / accounts_file;
  if (!fs::exists(path)) return {};
  auto bytes = file_bytes(path);  // A file that cannot be opened is not damaged.
  try {
    LineReader lines(std::move(bytes), path);
    return read_accounts(lines);
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error& error) {
    set_aside(path, error.cause());
    return {};
  }
}

void StateFolder::save_accounts(const Boards& boards) const {
  Output output(folder_ / accounts_file);
  output.write(
      Json::object().set("format", format_name).set("version", format_version).compact_text() +
      "\n");
  for (const auto& [key, board] : boards) output.write(account_to_json(board.account) + "\n");
  output.commit();
}

void StateFolder::load_calibration(Board& board, const Model* base) const {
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
    Model model = load_model(path);
    if (!descends_from(model, base)) {
      log_(fmt::format("{} was not calibrated from this --model, and is not used", path));
      return;
    }
    board.model = std::move(model);
    board.origin = ModelOrigin::calibrated;
  });
}

void StateFolder::save_calibration(const Board& board) const {
  if (board.origin == ModelOrigin::calibrated) {
    save_model(*board.model, path_of(board, "models", ".json"));
  }
  const Samples labels = board.calibrator->labels().table();
  if (labels.empty()) return;
  Output output(path_of(board, "labels", ".csv"));
  TableWriter(output, labels.column_names()).write(labels);
  output.commit();
}

std::string StateFolder::path_of(const Board& board, std::string_view folder,
                                 std::string_view suffix) const {
  return folder_ / folder / file_name(board.account.id.key()).append(suffix);
}

void StateFolder::set_aside(const std::string& path, std::string_view reason) const {
  std::error_code ignored;
  fs::rename(path, path + ".damaged", ignored);
  log_(fmt::format("{}; going on without it, and keeping it as {}.damaged", reason, path));
}

}  // namespace wattbridge::serve
