#include "model/headed_model.hpp"

#include <algorithm>
#include <mutex>

#include <fmt/core.h>

#include "core/text.hpp"
#include "io/hash.hpp"
#include "model/head_index.hpp"
#include "model/model_json.hpp"

namespace wattbridge {
namespace {

/// A fleet's heads. A board's model takes some kilobytes, so it is made when it is first needed.
class FleetHeads {
 public:
  explicit FleetHeads(std::vector<Head> heads)
      : heads_(std::move(heads)), index_(heads_), models_(heads_.size()) {}

  std::span<const Head> heads() const { return heads_; }

  /// Null if the board has no head.
  const Model* model_of(const BoardName& board, const Model& part) const {
    const auto found = index_.find(board);
    if (!found) return nullptr;
    const std::scoped_lock lock(mutex_);
    std::optional<Model>& model = models_[*found];
    return model ? &*model : &model.emplace(with_head(part, heads_[*found]));
  }

 private:
  std::vector<Head> heads_;
  HeadIndex index_;
  mutable std::mutex mutex_;
  mutable std::vector<std::optional<Model>> models_;
};

struct Layers {
  Model plain;
  std::string plain_id;
  Head head;
  std::optional<Model> part{};  ///< Absent in the part's model itself.
  std::shared_ptr<const FleetHeads> fleet{};
};

class HeadedEstimator final : public Estimator {
 public:
  explicit HeadedEstimator(Layers layers) : layers_(std::move(layers)) {}

  void predict(InputColumns inputs, const PredictionBuffers& out) const override {
    inner().predict(inputs, out);
    layers_.head.apply(layers_.plain.info(), inputs, out);
  }
  double limit_w() const override { return inner().limit_w(); }
  Json to_json() const override { return inner().to_json(); }
  std::optional<Json> base_json() const override { return inner().base_json(); }
  std::vector<Fact> describe() const override { return inner().describe(); }

  const Layers& layers() const { return layers_; }

 private:
  const Estimator& inner() const { return estimator_in(layers_.plain); }

  Layers layers_;
};

const Layers* layers_of(const Model& model) {
  const auto* headed = dynamic_cast<const HeadedEstimator*>(&estimator_in(model));
  return headed == nullptr ? nullptr : &headed->layers();
}

Model assemble(Layers layers, std::string id) {
  ModelInfo info = layers.plain.info();
  return {std::move(info), std::make_shared<HeadedEstimator>(std::move(layers)), std::move(id)};
}

/// `id` is that of the plain model.
Model make_part(const Model& model, const std::string& id, double spread) {
  const Layers* layers = layers_of(model);
  if (layers != nullptr && layers->head.spread == spread) return part_model(model);
  const Head neutral = Head::neutral(model.info().gpu, spread);
  return assemble({plain_model(model), id, neutral}, head_id(neutral, id));
}

Model attach(const Model& model, const std::string& id, Head head) {
  Model part = make_part(model, id, head.spread);
  if (head.labels == 0) return part;
  std::string own_id = head_id(head, id);
  return assemble({plain_model(model), id, std::move(head), std::move(part)}, std::move(own_id));
}

Model make_fleet(const Model& part, std::vector<StoredHead> stored) {
  std::vector<std::pair<std::string, StoredHead*>> by_key;
  by_key.reserve(stored.size());
  for (StoredHead& one : stored) by_key.emplace_back(name_of(one.head.board).key(), &one);
  std::ranges::sort(by_key);
  std::string ids = part.id();
  std::vector<Head> heads;
  heads.reserve(stored.size());
  for (std::size_t k = 0; k < by_key.size(); ++k) {
    auto& [key, one] = by_key[k];
    if (k > 0 && key == by_key[k - 1].first) {
      throw Error(fmt::format("{} and {} are both heads of {}", by_key[k - 1].second->origin,
                              one->origin, describe_board(one->head.board)),
                  "Keep one of them");
    }
    ids += one->id;
    heads.push_back(std::move(one->head));
  }
  Layers layers = *layers_of(part);
  layers.part = part;
  layers.fleet = std::make_shared<FleetHeads>(std::move(heads));
  return assemble(std::move(layers), sha256(ids));
}

void check_fits(const StoredHead& stored, const Model& model) {
  const std::size_t slopes = stored.head.labels == 0 ? 0 : model.info().inputs.size();
  if (stored.model_id == plain_model(model).id() && stored.head.slopes.size() == slopes) return;
  throw Error(fmt::format("{}: this is a head for the model {:.12}, and not for {:.12}",
                          stored.origin, printable(stored.model_id), plain_model(model).id()),
              "A head fits only the model that it was made with. Remove it, or fit the boards "
              "again with `adapt --per-device`");
}

}  // namespace

const Model& plain_model(const Model& model) {
  const Layers* layers = layers_of(model);
  return layers == nullptr ? model : layers->plain;
}

std::string plain_id(const Model& model) {
  const Layers* layers = layers_of(model);
  return layers == nullptr ? model_content(model.info(), estimator_in(model)).content_hash()
                           : layers->plain_id;
}

const Head* head_of(const Model& model) {
  const Layers* layers = layers_of(model);
  return layers == nullptr ? nullptr : &layers->head;
}

std::span<const Head> heads_of(const Model& model) {
  const Layers* layers = layers_of(model);
  return layers != nullptr && layers->fleet ? layers->fleet->heads() : std::span<const Head>();
}

const Model& part_model(const Model& model) {
  const Layers* layers = layers_of(model);
  return layers != nullptr && layers->part ? *layers->part : model;
}

const Model& board_model(const Model& model, const BoardName& board) {
  const Layers* layers = layers_of(model);
  const Model* own = &model;
  if (layers != nullptr && layers->fleet) {
    own = layers->fleet->model_of(board, part_model(model));
  } else if (layers != nullptr && !may_be_same_board(layers->head.board, board)) {
    // Whoever chose one board's model means it for all rows that do not name another.
    own = nullptr;
  }
  return own != nullptr ? *own : part_model(model);
}

Model with_head(const Model& model, Head head) {
  return attach(model, plain_id(model), std::move(head));
}

Model with_heads(const Model& model, std::vector<Head> heads, double spread) {
  const std::string id = plain_id(model);
  std::vector<StoredHead> stored;
  stored.reserve(heads.size());
  for (Head& head : heads) {
    std::string own_id = head_id(head, id);
    stored.push_back({std::move(head), std::move(own_id), id, "one model"});
  }
  return make_fleet(make_part(model, id, spread), std::move(stored));
}

Model with_stored_head(const Model& model, StoredHead stored) {
  check_fits(stored, model);
  return attach(model, stored.model_id, std::move(stored.head));
}

Model with_stored_heads(const Model& model, std::vector<StoredHead> stored) {
  double spread = 0;
  for (const StoredHead& one : stored) {
    check_fits(one, model);
    spread = std::max(spread, one.head.spread);
  }
  if (const Head* own = head_of(model)) spread = own->spread;
  return make_fleet(make_part(model, plain_model(model).id(), spread), std::move(stored));
}

}  // namespace wattbridge
