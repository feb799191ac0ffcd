#pragma once

#include <memory>

#include "wattbridge/samples.hpp"

namespace wattbridge {

/// A reader that changes the rows of another.
class Stage : public SampleReader {
 public:
  explicit Stage(std::unique_ptr<SampleReader> source) : source_(std::move(source)) {}

  std::vector<std::string> columns() const override { return source_->columns(); }

 protected:
  SampleReader& source() { return *source_; }

 private:
  std::unique_ptr<SampleReader> source_;
};

}  // namespace wattbridge
