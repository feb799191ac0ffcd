#pragma once

#include <map>

#include "energy/sequencer.hpp"
#include "wattbridge/billing.hpp"

namespace wattbridge::billing {

/// Keeps a sample of each part's busy moments, to forecast the same work under lower power limits.
class LowerLimits {
 public:
  /// `given` is the part of rows that name none.
  explicit LowerLimits(std::optional<Gpu> given) : given_(std::move(given)) {}

  void add(const energy::Moment& moment);
  BillTable table() const;

 private:
  using Drawn = std::multimap<double, energy::Snapshot>;  ///< Those with the lowest lots.

  std::optional<Gpu> given_;
  std::map<std::string, Drawn, std::less<>> parts_;
};

}  // namespace wattbridge::billing
