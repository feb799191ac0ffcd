#include "live/scrape.hpp"

#include "formats/exporter_text.hpp"
#include "signal/mig.hpp"

namespace wattbridge {

ScrapeReader::ScrapeReader(std::string origin, ReadOptions options)
    : origin_(std::move(origin)), context_{std::move(options)} {
  validate(context_.options);
}

Samples ScrapeReader::read(std::string page) {
  Samples rows = parse_exporter_page(LineReader(text_bytes(std::move(page)), origin_), context_);
  rebuild_boards(rows, context_.report);
  if (!context_.options.keep_dropouts) cleaner_.clean(rows, context_.report);
  return rows;
}

}  // namespace wattbridge
