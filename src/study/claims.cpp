#include "study/claims.hpp"

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"

namespace wattbridge {

std::span<const Claim> paper_claims() {
  using enum Condition;
  using enum Claim::Measure;
  // The bounds are from the paper's text, or else its least favourable target in Tables 2 and 3.
  static constexpr auto claims = std::to_array<Claim>({
      {"error", "MAPE, %", error, gated, 8.6},
      {"near-oracle", "Points behind the Oracle", points_behind, oracle, 3},
      {"over-direct-transfer", "Gain over Direct-transfer, %", reduction, direct_transfer, 50.4},
      {"over-naive-few", "Gain over Naive-few, %", reduction, naive_few, 63.3},
      {"descriptors", "Points owed to descriptors", points_ahead, no_descriptors, 1.9},
      {"bandwidth", "Points owed to bandwidth", points_ahead, no_bandwidth, 5.3},
      {"gate", "Points owed to the gate", points_ahead, ungated, 0.4},
      {"over-fine-tuning", "Points ahead of fine-tuning", points_ahead, fine_tuning, 2},
      {"any-base", "Points moved by an MLP base", points_apart, mlp_base, 0.6},
  });
  return claims;
}

std::string Setting::text() const {
  return fmt::format("{}{}, {:g}%, {}", count_of(sources, "source"), scaled_base ? ", scaled" : "",
                     label_percent, count_of(counters, "counter"));
}

double SettingResult::figure(const Claim& claim) const {
  using enum Claim::Measure;
  const double gated = mape_percent.at(Condition::gated);
  const double other = mape_percent.at(claim.other);
  switch (claim.measure) {
    case points_behind:
      return gated - other;
    case reduction:
      return 100 * (1 - gated / other);
    case points_ahead:
      return other - gated;
    case points_apart:
      return std::abs(other - gated);
    case error:
      break;
  }
  return gated;
}

}  // namespace wattbridge
