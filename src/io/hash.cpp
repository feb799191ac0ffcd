#include "io/hash.hpp"

#include <array>

#include <openssl/sha.h>

#include "wattbridge/error.hpp"

namespace wattbridge {

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  if (SHA256(data, bytes.size(), digest.data()) == nullptr) {
    throw Error("OpenSSL cannot compute SHA-256", "Check the system's OpenSSL configuration");
  }
  constexpr std::string_view hex = "0123456789abcdef";
  std::string digits;
  for (const unsigned char byte : digest) digits += {hex[byte >> 4U], hex[byte & 15U]};
  return digits;
}

}  // namespace wattbridge
