#include "live/scrape.hpp"

#include "formats/exporter_text.hpp"

namespace wattbridge {

Samples ScrapeReader::read(std::string page) {
  Samples rows = parse_exporter_page(LineReader(text_bytes(std::move(page)), origin_), context_);
  cleaner_.clean(rows, context_.report);
  return rows;
}

}  // namespace wattbridge
