#pragma once

#include <boost/container/small_vector.hpp>

namespace wattbridge {

/// A vector that seldom has more than `Usual` items, and holds those with no allocation.
template <class T, std::size_t Usual = 1>
using Few = boost::container::small_vector<T, Usual>;

}  // namespace wattbridge
