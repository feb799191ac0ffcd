#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "model/head.hpp"

namespace wattbridge {

/// Finds a board's head. Where it might be another board's, it finds none.
class HeadIndex {
 public:
  explicit HeadIndex(std::span<const Head> heads);

  /// By UUID. Where the board or the head has none, by host and index. Either of those alone
  /// counts only if that is all that either has.
  std::optional<std::size_t> find(const BoardName& board) const;

 private:
  struct Socket {
    std::size_t head = 0;
    bool has_uuid = false;
    bool is_shared = false;  ///< Several boards have been in it.
  };

  std::unordered_map<std::string, std::size_t> by_uuid_;
  std::unordered_map<std::string, Socket> by_socket_;
};

/// Whether nothing that both of them give tells the two apart.
bool may_be_same_board(const BoardAddress& head, const BoardName& board);

}  // namespace wattbridge
