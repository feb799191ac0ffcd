#include "serve/connection.hpp"

#include <algorithm>
#include <cerrno>

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace wattbridge::serve {
namespace {

constexpr std::size_t buffer_bytes = 16384;
constexpr std::chrono::milliseconds linger{250};

}  // namespace

Connection::Connection(int socket, const HttpLimits& limits)
    : socket_(socket), limits_(limits), bytes_left_(limits.header_bytes) {}

Connection::~Connection() {
  // Closing with input unread resets the connection, and the client would lose the refusal.
  ::shutdown(socket_, SHUT_WR);
  const auto deadline = Clock::now() + linger;
  while (wait_for(POLLIN, deadline) &&
         ::recv(socket_, buffer_.data(), buffer_.size(), MSG_DONTWAIT) > 0) {
  }
  ::close(socket_);
}

void Connection::expect_body() { bytes_left_ += 2 * limits_.body_bytes; }  // Chunks add framing.

bool Connection::wait_for(short event, Clock::time_point deadline) const {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left.count() <= 0) return false;
    pollfd watched{.fd = socket_, .events = event, .revents = 0};
    const int ready = ::poll(&watched, 1, static_cast<int>(left.count()));
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

bool Connection::refill() {
  if (!wait_for(POLLIN, start_ + limits_.read_time)) return false;
  buffer_.resize(buffer_bytes);
  const ssize_t received = ::recv(socket_, buffer_.data(), buffer_.size(), MSG_DONTWAIT);
  buffer_.resize(static_cast<std::size_t>(std::max<ssize_t>(received, 0)));
  position_ = 0;
  return received > 0;
}

ssize_t Connection::read(char* bytes, std::size_t size) {
  if (bytes_left_ == 0 || (position_ == buffer_.size() && !refill())) return -1;
  const std::size_t count = buffer_.copy(bytes, std::min(size, bytes_left_), position_);
  position_ += count;
  bytes_left_ -= count;
  return static_cast<ssize_t>(count);
}

ssize_t Connection::write(const char* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    if (!wait_for(POLLOUT, start_ + limits_.read_time + limits_.write_time)) return -1;
    const ssize_t sent = ::send(socket_, bytes + done, size - done, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) return -1;
    if (sent > 0) done += static_cast<std::size_t>(sent);
  }
  return static_cast<ssize_t>(size);
}

}  // namespace wattbridge::serve
