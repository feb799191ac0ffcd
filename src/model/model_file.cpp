#include "wattbridge/model_file.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "core/text.hpp"
#include "io/output.hpp"
#include "io/read_file.hpp"
#include "model/headed_model.hpp"
#include "model/methods.hpp"
#include "model/model_folder.hpp"
#include "model/model_json.hpp"
#include "model/model_text.hpp"

namespace wattbridge {
namespace {

constexpr std::string_view damage_hint =
    "The model file is damaged or was edited. Restore it, or fit the model again";

void check_format(const JsonField& root, std::string_view origin) {
  const auto format = root.is_object() ? root.find("format") : std::nullopt;
  if (!format || !format->is_text() || format->text() != model_format_name) {
    throw Error(fmt::format("{}: this is not a wattbridge model", origin),
                "Models come from `wattbridge train` and `wattbridge adapt`");
  }
  const auto version = root["format_version"].integer(1, 1'000'000);
  if (version > model_format_version) {
    throw Error(fmt::format("{}: the model has format version {}, and this release reads up to {}",
                            origin, version, model_format_version),
                "Upgrade wattbridge");
  }
}

Json parse_model(std::string_view text, std::string_view origin) {
  if (const auto start = trim(text); !start.empty() && start.find('{') > 3) {
    throw Error(fmt::format("{}: this is not a wattbridge model", origin),
                "A model is a JSON file from `train` or `adapt`, and comes before the samples");
  }
  return Json::parse(text, origin);
}

void add_heads(const Model& model, const std::string& plain_id, Json& json) {
  const Head* head = head_of(model);
  if (head == nullptr) return;
  json.set("id", head_id(*head, plain_id)).set("head", head_to_json(*head, plain_id));
  if (heads_of(model).empty()) return;
  Json heads = Json::array();
  for (const Head& one : heads_of(model)) heads.append(head_to_json(one, plain_id));
  json.set("heads", std::move(heads));
}

}  // namespace

std::string model_to_text(const Model& model, const SaveOptions& options) {
  if (options.head_only &&
      (model.info().method != Method::gated || model.info().origin.command != "adapt")) {
    throw UsageError("only an adapted gated model has an adapter to save alone",
                     "Save the whole model instead");
  }
  // Hashed afresh, since a model read from an older format is written in the current one.
  const std::string id = model_content(model.info(), estimator_in(model)).content_hash();
  Json json = model_content(model.info(), estimator_in(model), id);
  add_heads(model, id, json);
  if (!options.head_only) {
    if (auto base = estimator_in(model).base_json()) json.set("base", *std::move(base));
  }
  return json.text();
}

Model model_from_text(std::string_view text, std::string_view origin, const LoadOptions& options) {
  Json json = parse_model(text, origin);
  const JsonField root(json, std::string(origin), std::string(damage_hint));
  check_format(root, origin);
  ModelInfo info = model_info_from_json(root);
  auto estimator = method_table(info.method).load(root, info, options);

  std::optional<StoredHead> head;
  std::vector<StoredHead> heads;
  if (const auto field = root.find("head")) head = head_from_json(*field, std::string(origin));
  if (const auto field = root.find("heads")) {
    for (const JsonField& item : field->items()) {
      heads.push_back(head_from_json(item, std::string(origin)));
    }
  }

  // A model with a head has the head's id, and the head has that of all the rest.
  const std::string id = root["id"].text();
  const std::string hash =
      json.erase("id").erase("base").erase("head").erase("heads").content_hash();
  if (head ? head->id != id || head->model_id != hash : hash != id) {
    throw Error(fmt::format("{}: the model's content does not match its id", origin), damage_hint);
  }
  Model model(std::move(info), std::move(estimator), hash);
  if (head) model = with_stored_head(model, *std::move(head));
  return heads.empty() ? model : with_stored_heads(model, std::move(heads));
}

Destination model_destination(const std::string& path) {
  return {path, "a model", has_json_format(path, model_format_name)};
}

void save_model(const Model& model, const std::string& path, const SaveOptions& options) {
  if (!heads_of(model).empty()) return save_model_folder(model, path, options);
  check_destinations(std::array{model_destination(path)}, options.overwrite);
  write_file(path, model_to_text(model, options));
}

Model load_model(const std::string& path, const LoadOptions& options) {
  if (std::error_code absent; path != "-" && std::filesystem::is_directory(path, absent)) {
    return load_model_folder(path, options);
  }
  if (has_json_format(path, head_format_name)) return load_head_file(path, options);
  LoadOptions with_own_folder = options;
  const auto folder = std::filesystem::path(path).parent_path();
  with_own_folder.base_paths.push_back(folder.empty() ? "." : folder);
  return model_from_text(read_file(path), path == "-" ? "standard input" : printable(path),
                         with_own_folder);
}

}  // namespace wattbridge
