#include "model/gated/encoding.hpp"

#include <algorithm>

#include "core/columns.hpp"
#include "model/inputs.hpp"
#include "numeric/statistics.hpp"
#include "numeric/vector_math.hpp"
#include "numeric/vectorised.hpp"

namespace wattbridge::gated {
namespace {

WATTBRIDGE_VECTORISED
void divide_and_clip(std::span<const double> values, double peak, double low, double high,
                     std::span<double> out) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double share = values[i] / peak;
    const double above = share < low ? low : share;
    out[i] = above > high ? high : above;
  }
}

}  // namespace

Encoder::Encoder(std::span<const ModelInput> inputs)
    : inputs_(inputs.begin(), inputs.end()), names_(names_of(inputs)) {
  constexpr double clock_ceiling = 2;
  for (const ModelInput& input : inputs) {
    const ColumnSpec* spec = find_column(input.name);
    const bool clock = spec != nullptr && spec->unit == Unit::megahertz;
    ranges_.push_back({.low = input.min < 0 ? -1.0 : 0.0, .high = clock ? clock_ceiling : 1.0});
  }
}

Matrix Encoder::encode(InputColumns columns, std::size_t rows) const {
  Matrix encoded(rows, size());
  for (std::size_t k = 0; k < size(); ++k) {
    if (columns[k].empty()) std::ranges::fill(encoded.column(k), missing);
    divide_and_clip(columns[k], inputs_[k].peak, ranges_[k].low, ranges_[k].high,
                    encoded.column(k));
  }
  return encoded;
}

Matrix Encoder::encode(const Samples& samples) const {
  return encode(columns_of(inputs_, samples), samples.size());
}

FeatureLayout FeatureLayout::of(std::vector<std::string> counters, const Matrix& encoded) {
  FeatureLayout layout{.counters = std::move(counters)};
  for (std::size_t k = 0; k < encoded.columns(); ++k) {
    // A counter with no value at all is a constant to the fit, so any constant will do.
    const double centre = mean(encoded.column(k));
    layout.fills.push_back(is_missing(centre) ? 0.5 : centre);
  }
  return layout;
}

std::vector<std::string> FeatureLayout::feature_names() const {
  std::vector<std::string> names = counters;
  names.insert(names.end(), descriptor_names.begin(), descriptor_names.end());
  return names;
}

std::vector<std::size_t> FeatureLayout::positions_in(std::span<const std::string> names) const {
  std::vector<std::size_t> positions;
  positions.reserve(counters.size());
  for (const std::string& counter : counters) {
    positions.push_back(std::ranges::find(names, counter) - names.begin());
  }
  return positions;
}

Matrix FeatureLayout::features(const Matrix& encoded, std::span<const std::size_t> positions,
                               const Descriptors& gpu, bool keep_gaps) const {
  Matrix z(encoded.rows(), counters.size() + descriptor_count);
  for (std::size_t k = 0; k < counters.size(); ++k) {
    if (positions[k] == encoded.columns()) {
      std::ranges::fill(z.column(k), fills[k]);
    } else {
      standardise(encoded.column(positions[k]), 0, 1, keep_gaps ? missing : fills[k], z.column(k));
    }
  }
  for (std::size_t k = 0; k < descriptor_count; ++k) {
    std::ranges::fill(z.column(counters.size() + k), gpu[k]);
  }
  return z;
}

Matrix FeatureLayout::features(const Encoder& encoder, const Samples& samples, const Gpu& gpu,
                               bool keep_gaps) const {
  return features(encoder.encode(samples), positions_in(encoder.names()), descriptors(gpu),
                  keep_gaps);
}

}  // namespace wattbridge::gated
