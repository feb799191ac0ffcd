// A flexible model that is fitted on the boards' own labels learns some of their differences as if
// the work had caused them, and so hides them from the heads. So the differences are first measured
// on labels that a model was kept from, and divided out.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "model/head.hpp"

namespace wattbridge {

/// Heads of one gain each, and those sum to 0. There are none if no two boards can be compared.
/// `rows` are cleaned, and `fit` makes a model from such rows.
std::vector<Head> held_out_heads(const Samples& rows, const Gpu& gpu,
                                 const std::function<Model(const Samples&)>& fit);

/// `samples` with each label as the mean board would have given it.
Samples with_even_labels(Samples samples, std::span<const Head> heads, const Gpu& gpu);

/// Moves the predictions of these rows towards their labels, by this share of the mean error.
void remove_common_error(std::span<const double> labels, std::span<const std::size_t> rows,
                         double share, std::span<double> watts);

}  // namespace wattbridge
