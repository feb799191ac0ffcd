#pragma once

#include <functional>
#include <future>
#include <map>
#include <mutex>

namespace wattbridge {

/// Values that threads share, each computed once by whichever asks first.
template <class Key, class Value>
class Memo {
 public:
  /// Throws what `compute` threw, to every caller.
  const Value& get(const Key& key, const std::function<Value()>& compute) {
    std::packaged_task<Value()> task(compute);
    std::unique_lock lock(mutex_);
    const auto [entry, first] = values_.try_emplace(key, task.get_future());
    const std::shared_future<Value> value = entry->second;
    lock.unlock();
    if (first) task();
    return value.get();
  }

 private:
  std::mutex mutex_;
  std::map<Key, std::shared_future<Value>> values_;
};

}  // namespace wattbridge
