#include "model/gated/frozen_base.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "core/text.hpp"
#include "formats/gpu_json.hpp"
#include "io/read_file.hpp"
#include "model/gated/mlp.hpp"
#include "model/gated/tree_ensemble.hpp"
#include "model/model_json.hpp"
#include "model/model_report.hpp"

namespace wattbridge::gated {
namespace {

namespace fs = std::filesystem;

std::shared_ptr<const Regressor> regressor_from_json(const JsonField& field, std::size_t features) {
  const std::string& kind = field["kind"].text();
  if (kind == "trees" || kind == "trees-with-defaults") {
    return std::make_shared<TreeEnsemble>(TreeEnsemble::from_json(field, features));
  }
  if (kind == "mlp") return std::make_shared<Mlp>(Mlp::from_json(field, features));
  throw field["kind"].error(
      fmt::format("is {}, but it must be trees, trees-with-defaults or mlp", in_quotes(kind)));
}

std::shared_ptr<const FrozenBase> base_from_json(const JsonField& field, const std::string& id) {
  FeatureLayout layout{.counters = field["counters"].texts()};
  layout.fills = stored_numbers(field["fills"], layout.counters.size());
  auto regressor = regressor_from_json(field["regressor"], layout.feature_names().size());
  Gpu gpu = gpu_from_json(field["gpu"]);
  if (field.copy().content_hash() != id) throw field.error("does not match its id");
  return std::make_shared<FrozenBase>(
      FrozenBase{std::move(gpu), std::move(layout), std::move(regressor), id});
}

/// `path` itself, or the JSON files in it if it is a folder.
std::vector<std::string> candidate_files(const std::string& path) {
  std::error_code unreadable;
  if (!fs::is_directory(path, unreadable)) return {path};
  std::vector<std::string> files;
  for (const auto& entry : fs::directory_iterator(path, unreadable)) {
    if (entry.path().extension() == ".json" && entry.is_regular_file(unreadable)) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

/// Null if the file is some other model, or not a model.
std::shared_ptr<const FrozenBase> base_in_file(const std::string& path, const std::string& id) {
  const std::string text = read_file(path);
  if (text.find(id) == std::string::npos) return nullptr;
  const Json json = Json::parse(text, printable(path));
  const auto base = JsonField(json, printable(path)).find("base");
  return base ? base_from_json(*base, id) : nullptr;
}

}  // namespace

Json FrozenBase::to_json() const {
  Json json = Json::object();
  json.set("gpu", gpu_to_json(gpu)).set("counters", layout.counters).set("fills", layout.fills);
  json.set("regressor", regressor->to_json());
  return json;
}

std::shared_ptr<const FrozenBase> freeze(Gpu gpu, FeatureLayout layout,
                                         std::shared_ptr<const Regressor> regressor) {
  FrozenBase base{std::move(gpu), std::move(layout), std::move(regressor), {}};
  base.id = base.to_json().content_hash();
  return std::make_shared<FrozenBase>(std::move(base));
}

std::shared_ptr<const FrozenBase> load_base(const JsonField& root, const JsonField& id,
                                            const LoadOptions& options) {
  if (const auto own = root.find("base")) return base_from_json(*own, id.text());
  std::string obstacle;
  for (const std::string& path : options.base_paths) {
    for (const std::string& file : candidate_files(path)) {
      try {
        auto base = base_in_file(file, id.text());
        if (!base) continue;
        if (options.on_base_file) options.on_base_file(file);
        return base;
      } catch (const Error& error) {
        // A later file may hold a sound copy.
        obstacle = fmt::format(" ({})", error.cause());
      }
    }
  }
  const Error not_found =
      root.error(fmt::format("holds only an adapter, and its base {} was not found{}",
                             printable(short_id(id.text())), obstacle));
  throw Error(
      not_found.cause(),
      "Put the model that it was adapted from in the same folder, or pass --base-from FILE");
}

}  // namespace wattbridge::gated
