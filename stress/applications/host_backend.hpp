#pragma once

#include <cstring>
#include <memory>
#include <vector>

namespace wattbridge::stress {

/// Runs the application kernels on the host, one thread after another.
class HostBackend {
 public:
  /// A kernel with a missing barrier gives different results in the two orders.
  enum class Order { forward, backward };

  explicit HostBackend(Order order = Order::forward) : order_(order) {}

  template <class T>
  T* store(const std::vector<T>& values) {
    const auto copy = std::make_shared<std::vector<T>>(values);
    arrays_.push_back(copy);
    return copy->data();
  }

  template <class T>
  std::vector<T> fetch(const T* data, int count) const {
    return std::vector<T>(data, data + count);
  }

  template <class Kernel>
  void for_each(int count, const Kernel& kernel) const {
    for (int i = 0; i < count; ++i) {
      kernel(order_ == Order::forward ? i : count - 1 - i);
    }
  }

  template <class Kernel>
  void run_blocks(const Kernel& kernel) const {
    for_each(kernel.blocks(), [&](int index) {
      Block<Kernel> block{this, index};
      // Shared memory starts as garbage on a GPU. All ones is NaN, which spreads if it is read.
      std::memset(&block.shared, 0xff, sizeof block.shared);
      kernel(block);
    });
  }

 private:
  template <class Kernel>
  struct Block {
    using Registers = typename Kernel::Registers;

    const HostBackend* backend;
    int index;
    typename Kernel::Shared shared{};
    std::vector<Registers> registers = std::vector<Registers>(Kernel::threads);

    template <class Body>
    void step(const Body& body) {
      backend->for_each(Kernel::threads, [&](int thread) {
        body(thread, registers[static_cast<std::size_t>(thread)]);
      });
    }
  };

  Order order_;
  std::vector<std::shared_ptr<void>> arrays_;
};

}  // namespace wattbridge::stress
