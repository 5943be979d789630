#include "ingest/server/http.h"

#include <string>
#include <thread>

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <netinet/in.h>
#include <openssl/ssl.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/error.h"
#include "core/json_text.h"
#include "ingest/server/tokens.h"
#include "ingest/wire/names.h"

namespace bowshot::server {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

struct Answer {
  int code;
  std::string body;
  const char* type = "text/plain; version=0.0.4";
};

class Endpoints final : public HttpEndpoints {
 public:
  Endpoints(const Settings& settings, const Metrics& metrics)
      : settings_(settings), metrics_(metrics) {}
  Endpoints(const Endpoints&) = delete;
  Endpoints& operator=(const Endpoints&) = delete;

  ~Endpoints() override {
    eventfd_write(wake_, 1);
    if (thread_.joinable()) thread_.join();
    close(wake_);
  }

  arrow::Status Start() {
    constexpr int kMostBytes = 64 << 10;
    evhttp_set_max_body_size(http_.get(), kMostBytes);
    evhttp_set_max_headers_size(http_.get(), kMostBytes);
    evhttp_set_timeout(http_.get(), 10);
    evhttp_set_gencb(
        http_.get(),
        [](evhttp_request* request, void* self) { static_cast<Endpoints*>(self)->Reply(request); },
        this);
    if (!settings_.certificate.empty()) ARROW_RETURN_NOT_OK(UseTls());
    const Address& address = *settings_.http;
    evhttp_bound_socket* bound =
        evhttp_bind_socket_with_handle(http_.get(), address.host.c_str(), address.port);
    if (!bound) return SystemError("listening on " + address.ToString());
    sockaddr_in6 name{};  // The port is in the same place for IPv4.
    socklen_t length = sizeof(name);
    getsockname(evhttp_bound_socket_get_fd(bound), reinterpret_cast<sockaddr*>(&name), &length);
    port_ = ntohs(name.sin6_port);
    const auto end = [](evutil_socket_t, short, void* base) {
      event_base_loopbreak(static_cast<event_base*>(base));
    };
    event_base_once(base_.get(), wake_, EV_READ, end, base_.get(), nullptr);
    thread_ = std::thread([this] { event_base_dispatch(base_.get()); });
    return arrow::Status::OK();
  }

  int port() const override { return port_; }

 private:
  arrow::Status UseTls() {
    tls_.reset(SSL_CTX_new(TLS_server_method()));
    if (SSL_CTX_use_certificate_chain_file(tls_.get(), settings_.certificate.c_str()) != 1 ||
        SSL_CTX_use_PrivateKey_file(tls_.get(), settings_.private_key.c_str(), SSL_FILETYPE_PEM) !=
            1) {
      return arrow::Status::Invalid("the certificate or its key cannot be read");
    }
    const auto wrap = [](event_base* base, void* tls) {
      return bufferevent_openssl_socket_new(base, -1, SSL_new(static_cast<SSL_CTX*>(tls)),
                                            BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
    };
    evhttp_set_bevcb(http_.get(), wrap, tls_.get());
    return arrow::Status::OK();
  }

  Answer AnswerFor(evhttp_request* request) const {
    const char* given = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    const std::string_view path = given ? given : "";
    if (path == "/metrics") return {200, metrics_.Text()};
    if (path == "/healthz") {
      if (metrics_.draining) return {503, "draining\n"};
      return metrics_.tables_failing > 0 ? Answer{503, "a table is failing\n"}
                                         : Answer{200, "ok\n"};
    }
    if (path != wire::kTokenPath || evhttp_request_get_command(request) != EVHTTP_REQ_POST)
      return {404, "not found\n"};
    const char* authorization =
        evhttp_find_header(evhttp_request_get_input_headers(request), "Authorization");
    const auto token = IssueToken(settings_, authorization ? authorization : "");
    if (!token) return {401, R"({"error":"invalid_client"})", "application/json"};
    return {200,
            json_text::Object({{"access_token", json_text::String(*token)},
                               {"token_type", R"("Bearer")"},
                               {"expires_in", std::to_string(kTokenSeconds)}}),
            "application/json"};
  }

  void Reply(evhttp_request* request) const {
    const Answer answer = AnswerFor(request);
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", answer.type);
    evhttp_add_header(evhttp_request_get_output_headers(request), "Cache-Control", "no-store");
    evbuffer_add(evhttp_request_get_output_buffer(request), answer.body.data(), answer.body.size());
    evhttp_send_reply(request, answer.code, nullptr, nullptr);
  }

  const Settings& settings_;
  const Metrics& metrics_;
  const int wake_ = eventfd(0, EFD_CLOEXEC);
  Owned<SSL_CTX> tls_{nullptr, SSL_CTX_free};
  const Owned<event_base> base_{event_base_new(), event_base_free};
  const Owned<evhttp> http_{evhttp_new(base_.get()), evhttp_free};
  int port_ = 0;
  std::thread thread_;
};

}  // namespace

arrow::Result<std::unique_ptr<HttpEndpoints>> HttpEndpoints::Open(const Settings& settings,
                                                                  const Metrics& metrics) {
  auto endpoints = std::make_unique<Endpoints>(settings, metrics);
  ARROW_RETURN_NOT_OK(endpoints->Start());
  return endpoints;
}

}  // namespace bowshot::server
