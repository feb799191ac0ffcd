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
  struct Rule {
    double low;
    double high;
    bool suffices;  ///< A row with this input alone can be predicted.
  };

  explicit RowFlagger(std::span<const ModelInput> inputs);

  const std::vector<Rule>& rules() const { return rules_; }
  void flag_rows(InputColumns columns, std::span<Flags> flags) const;

 private:
  std::vector<Rule> rules_;
};

}  // namespace wattbridge
