#include "measure/load.hpp"

#include <utility>

#include "core/text.hpp"

namespace wattbridge {

Load::Load(SubprocessOptions options, std::string ready)
    : options_(std::move(options)), ready_line_(std::move(ready)), ready_(ready_line_.empty()) {
  options_.parent_death_signal = SIGTERM;
  if (!options_.command.empty()) process_ = std::make_unique<Subprocess>(options_);
}

Load::~Load() {
  if (process_) process_->stop();
}

void Load::update() {
  if (!process_ || failure_) return;
  const std::optional<ExitStatus> status = process_->wait();
  read_output();
  if (!status) return;
  if (status->code != 0 || !ready_) {
    failure_ = status->code;
  } else {
    process_ = std::make_unique<Subprocess>(options_);
  }
}

void Load::read_output() {
  // Bounded, so that a program that prints without end cannot hold up the sampling.
  constexpr int most_lines = 2000;
  constexpr std::size_t kept_lines = 2;
  constexpr std::size_t kept_bytes = 300;
  for (int count = 0; count < most_lines; ++count) {
    const std::optional<std::string> line = process_->read_line();
    if (!line) return;
    const std::string_view text = trim(*line);
    if (text == ready_line_ && !ready_) {
      ready_ = true;
    } else if (!text.empty()) {
      if (tail_.size() == kept_lines) tail_.erase(tail_.begin());
      tail_.emplace_back(text.substr(text.starts_with("error: ") ? 7 : 0, kept_bytes));
    }
  }
}

std::string Load::last_words() const { return printable(join(tail_, ". ")); }

}  // namespace wattbridge
