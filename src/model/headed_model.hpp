// Models that have heads. There are three kinds, and each is an ordinary `Model`:
//
//   a part's model    has the neutral head
//   a board's model   has that board's head
//   a fleet's model   has the neutral head, and a head for each of many boards
#pragma once

#include <span>
#include <vector>

#include "model/head_json.hpp"

namespace wattbridge {

/// The method's own model, without any head.
const Model& plain_model(const Model& model);
/// The id that heads of `model` name it by: that of `plain_model`, in the current file format.
std::string plain_id(const Model& model);

/// What `Model::predict` applies to bare columns. Null for a plain model.
const Head* head_of(const Model& model);
/// The heads of a fleet's model, in the order of their boards' keys. Empty for any other.
std::span<const Head> heads_of(const Model& model);

/// What a board with no head gets. A plain model is its own.
const Model& part_model(const Model& model);
/// Whether it matters which board a row is of.
inline bool chooses_by_board(const Model& model) { return &part_model(model) != &model; }
/// What rows of `board` get. The result lives as long as `model`.
const Model& board_model(const Model& model, const BoardName& board);

// These replace any heads that `model` has.

Model with_head(const Model& model, Head head);
/// Throws if two heads are of one board. There must be at least one.
Model with_heads(const Model& model, std::vector<Head> heads, double spread);

// These take heads from files, and throw unless they are of `model`, which is from a file too.

Model with_stored_head(const Model& model, StoredHead stored);
Model with_stored_heads(const Model& model, std::vector<StoredHead> stored);

}  // namespace wattbridge
