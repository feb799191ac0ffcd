#include "model/head_index.hpp"

namespace wattbridge {
namespace {

/// Empty if it would not tell one board from the others.
template <class Board>
std::string socket_key(const Board& board) {
  const bool is_whole = !board.host.empty() && !board.device.empty();
  if (!is_whole && (!board.uuid.empty() || (board.host.empty() && board.device.empty()))) return {};
  return board.host + '\0' + board.device;
}

}  // namespace

HeadIndex::HeadIndex(std::span<const Head> heads) {
  for (std::size_t k = 0; k < heads.size(); ++k) {
    const BoardAddress& board = heads[k].board;
    if (!board.uuid.empty()) by_uuid_.emplace(board.uuid, k);
    if (std::string key = socket_key(board); !key.empty()) {
      const auto [socket, is_new] =
          by_socket_.emplace(std::move(key), Socket{k, !board.uuid.empty()});
      socket->second.is_shared = !is_new;
    }
  }
}

std::optional<std::size_t> HeadIndex::find(const BoardName& board) const {
  if (const auto found = by_uuid_.find(board.uuid); found != by_uuid_.end()) return found->second;
  const auto found = by_socket_.find(socket_key(board));
  if (found == by_socket_.end()) return {};
  const Socket& socket = found->second;
  if (socket.is_shared || (socket.has_uuid && !board.uuid.empty())) return {};
  return socket.head;
}

bool may_be_same_board(const BoardAddress& head, const BoardName& board) {
  if (!head.uuid.empty() && !board.uuid.empty()) return head.uuid == board.uuid;
  const auto agree = [](const std::string& a, const std::string& b) {
    return a.empty() || b.empty() || a == b;
  };
  return agree(head.host, board.host) && agree(head.device, board.device);
}

}  // namespace wattbridge
