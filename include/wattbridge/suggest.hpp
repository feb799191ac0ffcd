#pragma once

#include <span>
#include <string>
#include <vector>

#include "wattbridge/fit_options.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge {

struct Suggestion {
  std::size_t row = 0;  ///< Counted from 0.
  /// The systematic error that the model expects over all the rows once this one and those before
  /// it are measured, as a standard deviation of log(watts).
  double remaining_sd = 0;
};

struct Suggestions {
  std::vector<Suggestion> rows;  ///< The most useful first.
  std::vector<std::string> notes;
};

/// The `count` unlabelled rows that are most worth measuring for `adapt`, given the labels that
/// `samples` already has. There are fewer, with a note, if too few rows lack a label.
Suggestions suggest(std::span<const Model> sources, const Samples& samples, const Gpu& gpu,
                    std::size_t count, const FitOptions& options = {});

/// The same for a `physical` model that is already fitted. Any usable row may be chosen, and labels
/// in `candidates` are not read.
Suggestions suggest(const Model& model, const Samples& candidates, std::size_t count);

}  // namespace wattbridge
