#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/json.hpp"
#include "numeric/matrix.hpp"

namespace wattbridge::gated {

/// Anything that can be a frozen base: watts from a matrix of features.
class Regressor {
 public:
  virtual ~Regressor() = default;

  virtual std::vector<double> predict(const Matrix& features) const = 0;
  /// Whether a missing counter is left missing. Otherwise no feature may be.
  virtual bool takes_gaps() const { return false; }
  /// An object whose "kind" says how to read the rest.
  virtual Json to_json() const = 0;
  virtual std::string describe() const = 0;
};

/// A regressor fitted on all rows, with what the fits that did not see each row predicted for it.
template <class Fitted>
struct CrossValidated {
  Fitted fitted;
  std::vector<double> held_out;  ///< Empty if there were no folds.
};

}  // namespace wattbridge::gated
