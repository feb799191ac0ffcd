#include "wattbridge/read.hpp"

#include "core/columns.hpp"
#include "formats/log_parser.hpp"

namespace wattbridge {
namespace {

class InputSequence : public SampleReader {
 public:
  InputSequence(const std::vector<std::string>& inputs, const ReadOptions& options)
      : context_{options} {
    for (const std::string& input : inputs) {
      parsers_.push_back(open_log(LineReader(input), context_));
      for (std::string& name : parsers_.back()->columns()) columns_.push_back(std::move(name));
    }
    columns_ = in_table_order(std::move(columns_));
  }

  std::vector<std::string> columns() const override { return columns_; }
  std::vector<std::string> notes() const override { return context_.report.notes(); }

  bool next(Samples& batch) override {
    for (; current_ < parsers_.size(); ++current_) {
      if (parsers_[current_]->next(batch)) return true;
    }
    return false;
  }

 private:
  ReadContext context_;
  std::vector<std::unique_ptr<LogParser>> parsers_;
  std::vector<std::string> columns_;
  std::size_t current_ = 0;
};

}  // namespace

std::unique_ptr<SampleReader> open_samples(const std::vector<std::string>& inputs,
                                           const ReadOptions& options) {
  validate(options);
  return std::make_unique<InputSequence>(inputs, options);
}

Samples read_samples(const std::string& input, const ReadOptions& options) {
  return collect(*open_samples({input}, options));
}

}  // namespace wattbridge
