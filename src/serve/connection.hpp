#pragma once

#include <chrono>
#include <cstddef>
#include <string>

#include <sys/types.h>

#include "serve/http_server.hpp"

namespace wattbridge::serve {

/// An accepted socket with a budget of bytes and of time for one request and its reply. A timeout
/// on each read would not do: a client could send a byte at a time for ever.
class Connection {
 public:
  Connection(int socket, const HttpLimits& limits);
  /// Closes the socket.
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  int socket() const { return socket_; }

  // These return the bytes moved, or -1 once a budget is spent.
  ssize_t read(char* bytes, std::size_t size);
  ssize_t write(const char* bytes, std::size_t size);

  /// Raises the budget of bytes from that of the headers to that of the whole request.
  void expect_body();

 private:
  using Clock = std::chrono::steady_clock;

  bool wait_for(short event, Clock::time_point deadline) const;
  bool refill();

  int socket_;
  HttpLimits limits_;
  Clock::time_point start_ = Clock::now();
  std::size_t bytes_left_;
  std::string buffer_;
  std::size_t position_ = 0;
};

}  // namespace wattbridge::serve
