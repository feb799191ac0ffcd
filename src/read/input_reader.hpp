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
  const ReadReport& report() const { return context_.report; }
  const ReadOptions& options() const { return context_.options; }

  /// Told which GPU file a name in the rows stands for.
  using PartSink = std::function<void(const std::string& name, const Gpu& gpu)>;
  /// For energy: gives the rows of all inputs merged by time, also those outside `since` and
  /// `until`, since a step across either counts in part. With a `sink`, X.json names the part of
  /// X.csv. It returns false, and does nothing, once rows have been read.
  bool merge_by_time(const PartSink& sink);
  /// The same inputs from their start. Null unless all are files.
  std::unique_ptr<InputReader> reopen() const;
  void take_report_of(const InputReader& again) { context_.report = again.report(); }

 private:
  class Sequence;

  std::vector<std::string> inputs_;
  Sequence* sequence_ = nullptr;  ///< Within `reader_`.
  ReadContext context_;
  std::unique_ptr<SampleReader> reader_;
};

}  // namespace wattbridge
