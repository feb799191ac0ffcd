// Cleaning for rows that come from no file, by the rules of a file's reader.
#pragma once

#include "signal/dropouts.hpp"

namespace wattbridge {

class Cleaner {
 public:
  /// Rebuilds boards from their slices, which may add rows, and clears dropouts. Rows that are
  /// clean already stay as they are.
  void clean(Samples& rows, ReadReport& report);
  /// The same for a caller that answers row for row: no row is added or moved.
  void clean_in_place(Samples& rows, ReadReport& report);

 private:
  DropoutCleaner dropouts_;
};

}  // namespace wattbridge
