#include "serve/http_server.hpp"

#include <thread>

#include <fmt/core.h>
#include <httplib.h>

#include "core/text.hpp"
#include "io/http/url.hpp"
#include "serve/connection.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::serve {
namespace {

constexpr std::size_t worker_threads = 16;

// cpp-httplib's releases differ in which of these are virtual, so none can be marked override.
// NOLINTBEGIN(modernize-use-override)
class ConnectionStream final : public httplib::Stream {
 public:
  explicit ConnectionStream(Connection& connection) : connection_(connection) {}

  ssize_t read(char* bytes, std::size_t size) { return connection_.read(bytes, size); }
  ssize_t write(const char* bytes, std::size_t size) { return connection_.write(bytes, size); }
  socket_t socket() const { return connection_.socket(); }

  // Reads and writes do their own waiting, and nothing asks for the addresses.
  bool is_readable() const { return true; }
  bool is_writable() const { return true; }
  bool wait_readable() const { return true; }
  bool wait_writable() const { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  time_t duration() const { return 0; }

 private:
  Connection& connection_;
};
// NOLINTEND(modernize-use-override)

void send(const Reply& reply, httplib::Response& response) {
  response.status = reply.status;
  std::size_t size = 0;
  for (const std::string& piece : *reply.body) size += piece.size();
  response.set_content_provider(
      size, reply.content_type,
      [body = reply.body](std::size_t /*offset*/, std::size_t /*length*/, httplib::DataSink& sink) {
        return std::ranges::all_of(*body, [&](const std::string& piece) {
          return piece.empty() || sink.write(piece.data(), piece.size());
        });
      });
}

Reply answer(const Route& route, const std::string& input) {
  try {
    return route.handle(input);
  } catch (const Error& error) {
    return error_reply(400, error.what());
  } catch (const std::exception& error) {
    return error_reply(500, error.what());
  }
}

/// A web page can point a name of its own at 127.0.0.1, and a browser would then let it read us.
httplib::Server::HandlerResponse refuse_other_hosts(const httplib::Request& request,
                                                    httplib::Response& response) {
  const std::string host = request.get_header_value("Host");
  if (host.empty() || is_loopback_url("http://" + host)) {
    return httplib::Server::HandlerResponse::Unhandled;
  }
  send(error_reply(403, "on a loopback address, the Host must be localhost or loopback"), response);
  return httplib::Server::HandlerResponse::Handled;
}

}  // namespace

class HttpServer::Implementation final : private httplib::Server {
 public:
  Implementation(Address address, const std::vector<Route>& routes, HttpLimits limits)
      : address_(std::move(address)), limits_(limits) {
    new_task_queue = [] { return new httplib::ThreadPool(worker_threads); };
    for (const Route& route : routes) add(route);
    if (is_loopback_url(address_.url())) set_pre_routing_handler(refuse_other_hosts);
    bind();
    thread_ = std::thread([this] {
      listen_after_bind();
      ended_ = true;
    });
    // A stop that came before this would be lost.
    while (!is_running() && !ended_) std::this_thread::yield();
  }

  ~Implementation() override {
    stop();
    thread_.join();
  }

  const Address& address() const { return address_; }

 private:
  void bind() {
    // The default also sets SO_REUSEPORT, which would let a second server share the port unseen.
    set_socket_options([](socket_t socket) {
      const int yes = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
    });
    const int port = address_.port == 0                           ? bind_to_any_port(address_.host)
                     : bind_to_port(address_.host, address_.port) ? address_.port
                                                                  : -1;
    if (port < 0) {
      throw Error(fmt::format("cannot listen on {}", printable(address_.url())),
                  "The port may be in use, or the address not this machine's. Pass --listen");
    }
    address_.port = port;
    ::listen(svr_sock_, SOMAXCONN);  // The library's own backlog is 5.
  }

  void add(const Route& route) {
    if (route.method == Route::Method::get) {
      Get(route.path, [route](const httplib::Request& request, httplib::Response& response) {
        send(answer(route, request.matches.size() > 1 ? request.matches.str(1) : ""), response);
      });
      return;
    }
    Post(route.path, [this, route](const httplib::Request& request, httplib::Response& response,
                                   const httplib::ContentReader& reader) {
      send(answer_post(route, request, reader), response);
    });
  }

  Reply answer_post(const Route& route, const httplib::Request& request,
                    const httplib::ContentReader& reader) const {
    if (request.is_multipart_form_data()) return error_reply(415, "the body must be plain JSON");
    std::string body;
    const bool whole = reader([&](const char* bytes, std::size_t size) {
      return body.append(bytes, size).size() <= limits_.body_bytes;
    });
    if (body.size() > limits_.body_bytes) {
      return error_reply(413, "the body is longer than " + count_of(limits_.body_bytes, "byte"));
    }
    return whole ? answer(route, body) : error_reply(408, "the body did not arrive whole in time");
  }

  bool process_and_close_socket(socket_t socket) override {
    Connection connection(socket, limits_);
    ConnectionStream stream(connection);
    return process(*this, stream, [&](httplib::Request& request) {
      request.ranges.clear();  // Replies are always whole.
      // Nothing is gained by compression here, and a small body could unpack to a huge one.
      request.headers.erase("Content-Encoding");
      connection.expect_body();
    });
  }

  /// Later releases of the library take the two addresses as well.
  template <class Self>
  static bool process(Self& self, httplib::Stream& stream,
                      const std::function<void(httplib::Request&)>& after_headers) {
    bool closed = false;
    if constexpr (requires { self.process_request(stream, true, closed, after_headers); }) {
      return self.process_request(stream, true, closed, after_headers);
    } else {
      return self.process_request(stream, "", 0, "", 0, true, closed, after_headers);
    }
  }

  Address address_;
  HttpLimits limits_;
  std::atomic<bool> ended_ = false;
  std::thread thread_;
};

HttpServer::HttpServer(const Address& address, const std::vector<Route>& routes, HttpLimits limits)
    : implementation_(std::make_unique<Implementation>(address, routes, limits)) {}

HttpServer::~HttpServer() = default;

const Address& HttpServer::address() const { return implementation_->address(); }

}  // namespace wattbridge::serve
