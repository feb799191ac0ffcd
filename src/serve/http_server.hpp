#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace wattbridge::serve {

struct Address {
  std::string host;
  int port = 0;  ///< 0 takes a free one.

  std::string url() const;
};

/// HOST:PORT, [IPV6]:PORT, or :PORT for every interface. Throws UsageError.
Address parse_address(std::string_view text);

struct Reply {
  int status = 200;
  std::string content_type{};
  /// In pieces, and shared, so that many clients cost one copy.
  std::shared_ptr<const std::vector<std::string>> body{};
};

Reply text_reply(int status, std::string text);
Reply json_reply(int status, std::string text);
/// {"error": message}
Reply error_reply(int status, std::string_view message);

struct Route {
  enum class Method { get, post };

  Method method = Method::get;
  /// The handler of a GET receives what stands for a final `*`, and that of a POST the body.
  std::string path;
  std::function<Reply(const std::string&)> handle;
  bool may_block = false;  ///< It then runs on a thread apart, so that no other route waits.
};

struct HttpLimits {
  std::size_t body_bytes = std::size_t{1} << 20U;
  std::size_t header_bytes = std::size_t{1} << 16U;
  /// Past this many, the oldest is closed.
  std::size_t connections = 512;
  /// For the bodies of all requests at once. Past it the answer is 503.
  std::size_t held_bytes = std::size_t{1} << 26U;
  /// For a whole request to arrive, and for a whole reply to be taken.
  std::chrono::milliseconds read_time{5'000};
  std::chrono::milliseconds write_time{30'000};
};

/// Serves on threads of its own from construction to destruction, one request to a connection.
/// A handler that throws `Error` answers 400.
class HttpServer {
 public:
  /// Throws if it cannot listen there.
  HttpServer(const Address& address, const std::vector<Route>& routes, HttpLimits limits = {});
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  const Address& address() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace wattbridge::serve
