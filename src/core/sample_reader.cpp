#include "wattbridge/samples.hpp"

namespace wattbridge {

Samples collect(SampleReader& reader) {
  Samples all;
  Samples batch;
  while (reader.next(batch)) all.append(batch);
  return all;
}

}  // namespace wattbridge
