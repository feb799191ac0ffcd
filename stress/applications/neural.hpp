#pragma once

#include <cmath>

#include "stress/portable.hpp"

namespace wattbridge::stress {

/// A 3 x 3 convolution with zero padding, then ReLU. Images are [batch][channel][y][x] and weights
/// [out][in][3][3]. One thread makes one pixel of four output channels.
struct Convolution {
  static constexpr int outputs_per_thread = 4;

  const float* in;
  const float* weights;
  float* out;
  int channels;
  int edge;

  WATTBRIDGE_DEVICE void operator()(int index) const {
    const int pixels = edge * edge;
    const int pixel = index % pixels;
    const int first_plane = index / pixels * outputs_per_thread;
    const int first_output = first_plane % channels;
    const int image = (first_plane - first_output) * pixels;
    Array<float, outputs_per_thread> sums{};
    for (int channel = 0; channel < channels; ++channel) {
      WATTBRIDGE_UNROLL
      for (int tap = 0; tap < 9; ++tap) {
        const float value = padded(image + channel * pixels, pixel / edge + tap / 3 - 1,
                                   pixel % edge + tap % 3 - 1);
        WATTBRIDGE_UNROLL
        for (int i = 0; i < outputs_per_thread; ++i) {
          sums[i] += value * weights[((first_output + i) * channels + channel) * 9 + tap];
        }
      }
    }
    WATTBRIDGE_UNROLL
    for (int i = 0; i < outputs_per_thread; ++i) {
      out[(first_plane + i) * pixels + pixel] = sums[i] > 0 ? sums[i] : 0;
    }
  }

  [[nodiscard]] WATTBRIDGE_DEVICE float padded(int plane, int y, int x) const {
    return y >= 0 && y < edge && x >= 0 && x < edge ? in[plane + y * edge + x] : 0;
  }
};

/// softmax(Q K' / sqrt(width)) V for each head, with a running softmax over tiles of keys. Arrays
/// are [head][position][width]. A block kernel, as in dense.hpp; one thread a query.
struct Attention {
  static constexpr int width = 64;
  static constexpr float scale = 0.125F;
  static constexpr int threads = 64;
  static constexpr int tile = 32;
  struct Shared {
    Array<float, tile * width> keys;
    Array<float, tile * width> values;
  };
  struct Registers {
    Array<float, width> query;
    Array<float, width> sum;
    float top_score;
    float weight;
  };

  const float* queries;
  const float* keys;
  const float* values;
  float* out;
  int heads;
  int length;

  [[nodiscard]] int blocks() const { return heads * groups_of(threads, length); }

  template <class Block>
  WATTBRIDGE_DEVICE void operator()(Block& block) const {
    const int head = block.index / groups_of(threads, length) * length * width;
    const int first = block.index % groups_of(threads, length) * threads;
    block.step([&](int thread, Registers& row) {
      row.top_score = -1e30F;
      WATTBRIDGE_UNROLL
      for (int i = 0; i < width; ++i) {
        row.query[i] = first + thread < length ? queries[head + (first + thread) * width + i] : 0;
      }
    });
    for (int start = 0; start < length; start += tile) {
      const int count = length - start < tile ? length - start : tile;
      block.step([&](int thread, Registers&) {
        for (int i = thread; i < count * width; i += threads) {
          block.shared.keys[i] = keys[head + start * width + i];
          block.shared.values[i] = values[head + start * width + i];
        }
      });
      block.step([&](int, Registers& row) { attend(block.shared, count, row); });
    }
    block.step([&](int thread, Registers& row) {
      if (first + thread < length) {
        WATTBRIDGE_UNROLL
        for (int i = 0; i < width; ++i) {
          out[head + (first + thread) * width + i] = row.sum[i] / row.weight;
        }
      }
    });
  }

  WATTBRIDGE_DEVICE static void attend(Shared& tiles, int count, Registers& row) {
    for (int key = 0; key < count; ++key) {
      float score = 0;
      WATTBRIDGE_UNROLL
      for (int i = 0; i < width; ++i) {
        score += row.query[i] * tiles.keys[key * width + i];
      }
      score *= scale;
      const float top_score = score > row.top_score ? score : row.top_score;
      const float fade = std::exp(row.top_score - top_score);
      const float weight = std::exp(score - top_score);
      WATTBRIDGE_UNROLL
      for (int i = 0; i < width; ++i) {
        row.sum[i] = row.sum[i] * fade + weight * tiles.values[key * width + i];
      }
      row.weight = row.weight * fade + weight;
      row.top_score = top_score;
    }
  }
};

}  // namespace wattbridge::stress
