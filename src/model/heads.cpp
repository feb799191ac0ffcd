#include "wattbridge/heads.hpp"

#include "model/headed_model.hpp"

namespace wattbridge {

Model model_of_board(const Model& model, const BoardAddress& board) {
  return board_model(model, name_of(board));
}

std::vector<HeadSummary> list_heads(const Model& model) {
  std::span<const Head> heads = heads_of(model);
  if (const Head* own = head_of(model); own != nullptr && own->labels > 0) heads = {own, 1};
  std::vector<HeadSummary> summaries;
  summaries.reserve(heads.size());
  for (const Head& head : heads) summaries.push_back({head.board, head.labels, 100 * head.excess});
  return summaries;
}

}  // namespace wattbridge
