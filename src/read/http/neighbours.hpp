#pragma once

#include <deque>
#include <map>

#include "read/http/range_pager.hpp"
#include "read/scrape_grid.hpp"

namespace wattbridge {

/// Finds each board's nearest samples outside a span, since a step across its edge counts in part.
/// After an outage they may be days away.
class Neighbours {
 public:
  /// `matchers` are those of the whole query, without braces.
  Neighbours(RangeClient& client, std::string matchers, const ReadOptions& options,
             RangePager::Plan plan)
      : client_(&client), matchers_(std::move(matchers)), options_(&options), plan_(plan) {}

  /// Takes each chunk of the span in turn, and gives what precedes the boards that are new in it.
  std::deque<RangeReply> before(RangeReply& chunk);
  /// What follows all the boards that were seen, up to `now_ms`.
  std::deque<RangeReply> after(std::int64_t now_ms);

 private:
  /// How to ask for a board: `prefix` is matchers, of which the last lacks its value.
  struct Address {
    std::string prefix;
    std::string value;
  };
  using Boards = std::map<std::string, Address>;

  Address address_of(const Labels& labels) const;
  std::deque<RangeReply> search(const Boards& boards, TimeSpan span, bool backwards);
  void search_batch(Boards boards, RangePager pager, std::deque<RangeReply>& found);

  RangeClient* client_;
  std::string matchers_;
  const ReadOptions* options_;
  RangePager::Plan plan_;
  Boards seen_;
};

}  // namespace wattbridge
