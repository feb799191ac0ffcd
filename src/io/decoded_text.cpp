#include <array>
#include <utility>

#include <fmt/core.h>
#include <zlib.h>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "io/byte_source.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

using namespace std::string_view_literals;
constexpr std::size_t chunk_size = std::size_t{64} << 10U;

/// A source whose first bytes can be looked at before they are read.
class PeekedSource : public ByteSource {
 public:
  explicit PeekedSource(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {
    std::array<char, 4> bytes{};
    while (head_.size() < bytes.size()) {
      const std::size_t size = source_->read(std::span(bytes).subspan(head_.size()));
      if (size == 0) break;
      head_.append(bytes.data() + head_.size(), size);
    }
  }

  std::string_view head() const { return head_; }

  bool skip(std::string_view prefix) {
    if (!head_.starts_with(prefix)) return false;
    head_.erase(0, prefix.size());
    return true;
  }

  std::size_t read(std::span<char> buffer) override {
    if (head_.empty()) return source_->read(buffer);
    const std::size_t size = head_.copy(buffer.data(), buffer.size());
    head_.erase(0, size);
    return size;
  }

  bool ready(std::chrono::milliseconds patience) override {
    return !head_.empty() || source_->ready(patience);
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string head_;
};

class GzipSource : public ByteSource {
 public:
  GzipSource(std::unique_ptr<ByteSource> source, std::string name)
      : source_(std::move(source)), name_(std::move(name)), input_(chunk_size, '\0') {
    constexpr int gzip_window = 16 + MAX_WBITS;
    if (inflateInit2(&stream_, gzip_window) != Z_OK) throw std::bad_alloc();
  }
  GzipSource(const GzipSource&) = delete;
  GzipSource& operator=(const GzipSource&) = delete;
  ~GzipSource() override { inflateEnd(&stream_); }

  std::size_t read(std::span<char> buffer) override {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = static_cast<uInt>(buffer.size());
    while (stream_.avail_out == buffer.size()) {
      if (stream_.avail_in == 0 && !output_pending_ && !refill()) break;
      // Files that were joined with cat are a series of members.
      if (std::exchange(between_members_, false)) inflateReset(&stream_);
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) fail("is damaged");
      between_members_ = status == Z_STREAM_END;
      output_pending_ = !between_members_ && stream_.avail_out == 0;
    }
    return buffer.size() - stream_.avail_out;
  }

  bool ready(std::chrono::milliseconds patience) override {
    return stream_.avail_in > 0 || output_pending_ || source_->ready(patience);
  }

 private:
  bool refill() {
    stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
    stream_.avail_in = static_cast<uInt>(source_->read(input_));
    if (stream_.avail_in == 0 && !between_members_) fail("ends too early");
    return stream_.avail_in > 0;
  }

  [[noreturn]] void fail(std::string_view problem) const {
    throw Error(fmt::format("{}: the gzip data {}", printable(name_), problem),
                "Copy the file again, or pipe what zcat recovers into wattbridge");
  }

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  std::string input_;
  z_stream stream_{};
  bool between_members_ = false;
  bool output_pending_ = false;
};

class Utf16Source : public ByteSource {
 public:
  Utf16Source(std::unique_ptr<ByteSource> source, bool big_endian)
      : source_(std::move(source)), input_(chunk_size, '\0'), big_endian_(big_endian) {}

  std::size_t read(std::span<char> buffer) override {
    while (output_.empty()) {
      const std::size_t size = source_->read(input_);
      if (size == 0) return 0;
      for (std::size_t i = 0; i < size; ++i) add_byte(static_cast<unsigned char>(input_[i]));
    }
    const std::size_t size = output_.copy(buffer.data(), buffer.size());
    output_.erase(0, size);
    return size;
  }

  bool ready(std::chrono::milliseconds patience) override {
    return !output_.empty() || source_->ready(patience);
  }

 private:
  void add_byte(char32_t byte) {
    half_read_ = !half_read_;
    if (half_read_) {
      first_byte_ = byte;
      return;
    }
    const char32_t unit = big_endian_ ? (first_byte_ << 8U) | byte : (byte << 8U) | first_byte_;
    if (unit < 0xD800 || unit > 0xDFFF) {
      append_utf8(output_, unit);
    } else if (unit < 0xDC00) {
      high_surrogate_ = unit & 0x3FFU;
    } else {
      append_utf8(output_, 0x10000 + ((high_surrogate_ << 10U) | (unit & 0x3FFU)));
    }
  }

  std::unique_ptr<ByteSource> source_;
  std::string input_;
  std::string output_;
  bool big_endian_;
  bool half_read_ = false;
  char32_t first_byte_ = 0;
  char32_t high_surrogate_ = 0;
};

void refuse_binary(std::string_view head, const std::string& name) {
  struct Binary {
    std::string_view magic, what, cure;
  };
  constexpr std::string_view save = "Save it as CSV";
  constexpr std::string_view unpack = "Unpack it, or pipe it in unpacked and name the input -";
  constexpr auto known = std::to_array<Binary>({
      {"PK\x03\x04", "a zip archive or a spreadsheet", "Unpack it, or save the sheet as CSV"},
      {"\xD0\xCF\x11\xE0", "a spreadsheet", save},
      {"PAR1", "a Parquet file", save},
      {"\x28\xB5\x2F\xFD", "compressed with zstd", unpack},
      {"\xFD\x37zX", "compressed with xz", unpack},
      {"BZh", "compressed with bzip2", unpack},
      {"\xFF\xFE\0\0"sv, "UTF-32 text", "Save it as UTF-8"},
  });
  for (const Binary& binary : known) {
    if (!head.starts_with(binary.magic)) continue;
    throw Error(fmt::format("{}: this is {}", printable(name), binary.what), binary.cure);
  }
}

}  // namespace

std::unique_ptr<ByteSource> decoded_text(std::unique_ptr<ByteSource> source,
                                         const std::string& name) {
  auto text = std::make_unique<PeekedSource>(std::move(source));
  if (text->head().starts_with("\x1F\x8B")) {
    text = std::make_unique<PeekedSource>(std::make_unique<GzipSource>(std::move(text), name));
  }
  refuse_binary(text->head(), name);
  // Without a BOM, UTF-16 shows in the zero half of its ASCII characters.
  const std::string head(text->head());
  const auto zero_half = [&](std::size_t half) {
    return head.size() == 4 && head[half] == 0 && head[half + 2] == 0 && head[1 - half] != 0;
  };
  const bool big_endian = text->skip("\xFE\xFF") || zero_half(0);
  if (big_endian || text->skip("\xFF\xFE") || zero_half(1)) {
    return std::make_unique<Utf16Source>(std::move(text), big_endian);
  }
  text->skip("\xEF\xBB\xBF");
  return text;
}

}  // namespace wattbridge
