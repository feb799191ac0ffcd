#pragma once

#include <functional>
#include <memory>

#include "formats/log_parser.hpp"

namespace wattbridge {

/// A reader of clean samples, with all that it found out on the way.
class InputReader : public SampleReader {
 public:
  /// For inputs that are not files, such as servers. It returns null for those that are.
  using Opener = std::function<std::unique_ptr<LogParser>(const std::string&, ReadContext&)>;

  InputReader(const std::vector<std::string>& inputs, ReadOptions options,
              const Opener& opener = {});
  InputReader(const InputReader&) = delete;
  InputReader& operator=(const InputReader&) = delete;
  ~InputReader() override = default;

  std::vector<std::string> columns() const override { return reader_->columns(); }
  bool next(Samples& batch) override { return reader_->next(batch); }
  std::vector<std::string> notes() const override { return context_.report.notes(); }
  const ReadReport& report() const { return context_.report; }

 private:
  ReadContext context_;
  std::unique_ptr<SampleReader> reader_;
};

}  // namespace wattbridge
