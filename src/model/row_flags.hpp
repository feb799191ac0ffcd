#pragma once

#include <span>
#include <vector>

#include "wattbridge/model.hpp"

namespace wattbridge {

/// Whether a column says how hard the GPU works. A counter of the user's own is taken to.
bool measures_activity(std::string_view name);

/// Sets the flags that depend only on a row's inputs, and so are the same for every method.
class RowFlagger {
 public:
  explicit RowFlagger(std::span<const ModelInput> inputs);

  void flag_rows(InputColumns columns, std::span<Flags> flags) const;

 private:
  struct Rule {
    double low;
    double high;
    bool suffices;  ///< A row with this input alone can be predicted.
  };
  std::vector<Rule> rules_;
};

}  // namespace wattbridge
