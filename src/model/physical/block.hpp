#pragma once

#include <array>
#include <cstring>
#include <span>

#include "model/physical/equation.hpp"

namespace wattbridge::physical {

inline constexpr std::size_t lanes = block_rows;

struct alignas(lanes * sizeof(float)) Block {
  std::array<float, lanes> values{};
};

constexpr std::size_t blocks_for(std::size_t count) { return (count + lanes - 1) / lanes; }

inline float& element(std::span<Block> blocks, std::size_t index) {
  return blocks[index / lanes].values[index % lanes];
}

// These are forced inline, so that they take the instruction set of their caller.

template <class Floats>
[[gnu::always_inline]] inline void load(Floats& to, const Block& from, std::size_t lane) {
  std::memcpy(&to, &from.values[lane], sizeof to);
}

template <class Floats>
[[gnu::always_inline]] inline void store(Block& to, std::size_t lane, const Floats& from) {
  std::memcpy(&to.values[lane], &from, sizeof from);
}

}  // namespace wattbridge::physical
