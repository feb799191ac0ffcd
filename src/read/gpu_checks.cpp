#include "read/gpu_checks.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "core/text.hpp"
#include "io/read_file.hpp"
#include "model/power_limit.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

// Boards overshoot their limit briefly.
constexpr double tolerated_share = 0.02;
constexpr std::size_t tolerated_count = 2;
constexpr std::size_t most_parts_named = 8;

std::vector<std::string> named_parts(const Samples& samples) {
  const TextColumn* names = samples.text(column::gpu);
  if (names == nullptr) return {};
  std::vector<bool> seen(names->dictionary().size(), false);
  seen[0] = true;
  std::vector<std::string> parts;
  for (const std::uint32_t code : names->codes()) {
    if (seen[code] || parts.size() == most_parts_named) continue;
    seen[code] = true;
    const std::string& name = names->dictionary()[code];
    if (std::ranges::none_of(parts, [&](const auto& part) { return same_part(part, name); })) {
      parts.push_back(name);
    }
  }
  return parts;
}

class RenamingReader : public SampleReader {
 public:
  RenamingReader(std::unique_ptr<SampleReader> reader, Gpu gpu)
      : reader_(std::move(reader)), gpu_(std::move(gpu)) {}

  std::vector<std::string> columns() const override { return reader_->columns(); }
  std::vector<std::string> notes() const override { return reader_->notes(); }
  std::vector<std::string> routine_notes() const override { return reader_->routine_notes(); }

  bool next(Samples& batch) override {
    if (!reader_->next(batch)) return false;
    rename_part(batch, gpu_);
    return true;
  }

 private:
  std::unique_ptr<SampleReader> reader_;
  Gpu gpu_;
};

}  // namespace

std::optional<std::string> single_part(const Samples& samples) {
  const auto parts = named_parts(samples);
  if (parts.size() > 1) {
    throw Error(fmt::format("the samples mix parts: {}", printable(join(parts))),
                "A model is for one part. Fit each part's rows separately");
  }
  return parts.empty() ? std::nullopt : std::optional(parts.front());
}

std::optional<std::string> gpu_file_beside(const std::string& samples_path) {
  std::filesystem::path path = samples_path;
  if (path.extension() == ".gz") path.replace_extension();
  path.replace_extension(".json");
  std::error_code unreadable;
  if (path == samples_path || !std::filesystem::is_regular_file(path, unreadable)) {
    return std::nullopt;
  }
  // By its keys and not by parsing, so that a GPU file with a typing error gets its own message.
  const std::string text = read_file(path);
  const auto has_key = [&](std::string_view key) { return text.find(key) != std::string::npos; };
  if (has_key("\"format\"") || !has_key("\"tdp_w\"")) return std::nullopt;
  return path;
}

void rename_part(Samples& samples, const Gpu& gpu) {
  if (samples.has(column::gpu)) samples.add_text(column::gpu).fill(gpu.name);
}

std::unique_ptr<SampleReader> rename_part(std::unique_ptr<SampleReader> reader, const Gpu& gpu) {
  return std::make_unique<RenamingReader>(std::move(reader), gpu);
}

void GpuMismatch::observe(const Samples& batch) {
  for (const std::string& part : named_parts(batch)) {
    if (other_parts_.size() < most_parts_named && !same_part(part, gpu_.name)) {
      other_parts_.insert(part);
    }
  }
  for (const double watts : batch.numbers(column::power)) {
    if (is_missing(watts)) continue;
    ++labels_;
    if (watts > (1 + limit_tolerance) * gpu_.tdp_w) ++over_limit_;
    highest_w_ = std::max(highest_w_, watts);
  }
}

void GpuMismatch::refuse_other_parts() const {
  if (other_parts_.empty()) return;
  throw Error(fmt::format("the samples name the GPU {}, but the model is for {}",
                          in_quotes(*other_parts_.begin()), in_quotes(gpu_.name)),
              "Fit a model of that part with `adapt`, or pass --gpu with the part that the samples "
              "are of, to carry this model over with wide intervals");
}

std::vector<std::string> GpuMismatch::warnings() const {
  std::vector<std::string> warnings;
  warnings.reserve(other_parts_.size() + 1);
  for (const std::string& part : other_parts_) {
    warnings.push_back(fmt::format("the samples name the GPU {}, but the model is for {}",
                                   in_quotes(part), in_quotes(gpu_.name)));
  }
  if (over_limit_ > tolerated_count &&
      static_cast<double>(over_limit_) > tolerated_share * static_cast<double>(labels_)) {
    warnings.push_back(fmt::format(
        "{} of {} exceed the {:g} W limit of {}, up to {:.0f} W, and all are kept. If the limit "
        "was raised or the part is another, say so with --gpu",
        over_limit_, count_of(labels_, "label"), gpu_.tdp_w, in_quotes(gpu_.name), highest_w_));
  }
  return warnings;
}

}  // namespace wattbridge
