#pragma once

#include <functional>
#include <memory>

#include "formats/log_parser.hpp"
#include "wattbridge/gpu.hpp"

namespace wattbridge {

/// An input that fetches only the time from `since` to `until`.
class RangeParser : public LogParser {
 public:
  /// Before any row is read: also give what a meter needs, which is each board's samples on both
  /// sides of that time, and those that repeat.
  virtual void prepare_for_energy() = 0;
};

/// A reader of clean samples, with all that it found out on the way.
class InputReader : public SampleReader {
 public:
  /// For inputs that are not files, such as servers. It returns null for those that are.
  using Opener = std::function<std::unique_ptr<RangeParser>(const std::string&, ReadContext&)>;

  InputReader(const std::vector<std::string>& inputs, ReadOptions options,
              const Opener& opener = {});
  InputReader(const InputReader&) = delete;
  InputReader& operator=(const InputReader&) = delete;
  ~InputReader() override = default;

  std::vector<std::string> columns() const override { return reader_->columns(); }
  bool next(Samples& batch) override { return reader_->next(batch); }
  std::vector<std::string> notes() const override { return context_.report.notes(); }
  std::vector<std::string> routine_notes() const override {
    const ReadOptions& asked = options();
    return report().routine_notes(asked.uses_activity || asked.needs_counters,
                                  asked.since || asked.until);
  }
  const ReadReport& report() const { return context_.report; }
  const ReadOptions& options() const { return context_.options; }

  /// Told which GPU file a name in the rows stands for.
  using PartSink = std::function<void(const std::string& name, const Gpu& gpu)>;
  /// Has `next` give the rows outside `since` and `until` too, since a step across either counts in
  /// part. With a `sink`, X.json names the part of X.csv. It does nothing once rows have been read.
  void read_whole(const PartSink& sink);

  /// Takes one input: its number, its rows, and what has been found in them so far.
  using Consumer = std::function<void(std::size_t, SampleReader&, const ReadReport&)>;
  /// For timelines, after `read_whole`: passes on the remaining rows of each input, on `threads`
  /// threads. Rows with times are not cleaned, since that needs them in order.
  void read_raw(std::size_t threads, const Consumer& consume);

 private:
  class Sequence;

  Sequence* sequence_ = nullptr;  ///< Within `reader_`.
  ReadContext context_;
  std::unique_ptr<SampleReader> reader_;
};

}  // namespace wattbridge
