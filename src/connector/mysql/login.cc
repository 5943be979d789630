#include "connector/mysql/login.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <string>

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/error.h"

namespace bowshot::mysql {
namespace {

// A server chooses how the client logs in. None of these sends the password unencrypted.
constexpr std::string_view kSafePlugins =
    "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519,parsec";

const std::map<std::string, mysql_option> kTlsOptions = {
    {"ssl-ca", MYSQL_OPT_SSL_CA},          {"ssl-capath", MYSQL_OPT_SSL_CAPATH},
    {"ssl-cert", MYSQL_OPT_SSL_CERT},      {"ssl-key", MYSQL_OPT_SSL_KEY},
    {"ssl-cipher", MYSQL_OPT_SSL_CIPHER},  {"ssl-crl", MYSQL_OPT_SSL_CRL},
    {"tls-version", MYSQL_OPT_TLS_VERSION}};

// The start of the library's MARIADB_TLS, whose header includes one that is not installed.
struct TlsSession {
  void* data;
  void* socket;
  SSL* ssl;
};

// The library gives its callback no argument of ours. A login stays on one thread.
struct Login {
  const Endpoint& endpoint;
  MYSQL* handle;
  std::string certificate_fault;
};
thread_local Login* current_login = nullptr;

std::string CertificateFault(SSL* ssl, const Endpoint& endpoint) {
  if (endpoint.ssl_mode < SslMode::kVerifyCa) return "";
  X509* certificate = SSL_get0_peer_certificate(ssl);
  if (certificate == nullptr) return "it sent none";
  if (const long result = SSL_get_verify_result(ssl); result != X509_V_OK) {
    return X509_verify_cert_error_string(result);
  }
  const char* host = endpoint.host.c_str();
  const bool accepted = endpoint.ssl_mode == SslMode::kVerifyCa ||
                        X509_check_ip_asc(certificate, host, 0) == 1 ||
                        X509_check_host(certificate, host, 0, 0, nullptr) == 1;
  return accepted ? "" : "it was not issued for " + endpoint.host;
}

// Replaces the library's check, which knows neither REQUIRED nor VERIFY_CA and trusts loopback.
int CheckCertificate(TlsSession* session, unsigned int /*flags*/) {
  Login& login = *current_login;
  login.certificate_fault = CertificateFault(session->ssl, login.endpoint);
  const bool faulty = !login.certificate_fault.empty();
  login.handle->net.tls_verify_status = faulty ? MARIADB_TLS_VERIFY_ERROR : MARIADB_TLS_VERIFY_OK;
  return faulty ? 1 : 0;
}

void ConfigureTls(MYSQL* handle, const Endpoint& endpoint) {
  const my_bool offer = endpoint.ssl_mode != SslMode::kDisabled && endpoint.socket.empty();
  // It is this option that stops the library from going on with a server that has no TLS.
  const my_bool require = offer && endpoint.ssl_mode >= SslMode::kRequired;
  mysql_optionsv(handle, MYSQL_OPT_SSL_ENFORCE, &offer);
  mysql_optionsv(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &require);
  if (!offer) return;
  mysql_optionsv(handle, MARIADB_OPT_TLS_VERIFICATION_CALLBACK, CheckCertificate);
  for (const auto& [name, value] : endpoint.tls) {
    mysql_optionsv(handle, kTlsOptions.at(name), value.c_str());
  }
}

void Configure(MYSQL* handle, const Endpoint& endpoint) {
  const unsigned int protocol =
      endpoint.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
  const unsigned int local_data = 1;
  const std::string plugins =
      std::string(kSafePlugins) + (endpoint.cleartext_plugin ? ",mysql_clear_password" : "");
  mysql_optionsv(handle, MYSQL_OPT_NONBLOCK, nullptr);
  mysql_optionsv(handle, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_optionsv(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_optionsv(handle, MYSQL_OPT_LOCAL_INFILE, &local_data);
  mysql_optionsv(handle, MARIADB_OPT_RESTRICTED_AUTH, plugins.c_str());
  mysql_optionsv(handle, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "bowshot");
  ServeLocalData(handle, nullptr);
  ConfigureTls(handle, endpoint);
}

// Waits for a socket until a deadline or a stop.
class Waiter {
 public:
  Waiter(const std::stop_token& stop, int seconds)
      : deadline_(Clock::now() + std::chrono::seconds(seconds)), on_stop_(stop, Wake{event_.fd}) {}

  // Takes and returns the library's MYSQL_WAIT flags.
  arrow::Result<int> Wait(int socket, int wanted) const {
    const auto events = static_cast<short>(((wanted & MYSQL_WAIT_READ) != 0 ? POLLIN : 0) |
                                           ((wanted & MYSQL_WAIT_WRITE) != 0 ? POLLOUT : 0));
    pollfd fds[] = {{socket, events, 0}, {event_.fd, POLLIN, 0}};
    int ready = 0;
    do {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now());
      ready = poll(fds, 2, static_cast<int>(std::max<int64_t>(left.count(), 0)));
    } while (ready < 0 && errno == EINTR);
    if (ready < 0) return SystemError("cannot wait for the server");
    if (fds[1].revents != 0) return arrow::Status::Cancelled("stopped");
    if (ready == 0) return Transient(arrow::Status::IOError("no answer within connect-timeout"));
    return wanted & (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE);
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct Event {
    ~Event() { close(fd); }
    int fd = eventfd(0, EFD_CLOEXEC);
  };
  struct Wake {
    void operator()() const { eventfd_write(fd, 1); }
    int fd;
  };

  const Clock::time_point deadline_;
  const Event event_;
  std::stop_callback<Wake> on_stop_;
};

const char* OrNull(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

arrow::Status Connect(Login& login, const std::stop_token& stop) {
  const Endpoint& endpoint = login.endpoint;
  const Waiter waiter(stop, endpoint.connect_timeout);
  MYSQL* connected = nullptr;
  int wanted = mysql_real_connect_start(
      &connected, login.handle, endpoint.socket.empty() ? endpoint.host.c_str() : "localhost",
      OrNull(endpoint.user), endpoint.password.c_str(), OrNull(endpoint.database), endpoint.port,
      OrNull(endpoint.socket), 0);
  arrow::Status waited;
  while (wanted != 0) {
    // After a failed wait the library is told of timeouts, so that it unwinds and frees all.
    arrow::Result<int> ready = waited.ok() ? waiter.Wait(mysql_get_socket(login.handle), wanted)
                                           : arrow::Result<int>(waited);
    waited = ready.status();
    wanted = mysql_real_connect_cont(&connected, login.handle,
                                     waited.ok() ? *ready : MYSQL_WAIT_TIMEOUT);
  }
  ARROW_RETURN_NOT_OK(waited);
  if (!login.certificate_fault.empty()) {
    return arrow::Status::IOError("the server's certificate is refused: ", login.certificate_fault);
  }
  if (connected != nullptr) return arrow::Status::OK();
  const arrow::Status error = arrow::Status::IOError(mysql_error(login.handle));
  return MayPass(mysql_errno(login.handle)) ? Transient(error) : error;
}

}  // namespace

void CloseHandle::operator()(st_mysql* handle) const { mysql_close(handle); }

arrow::Result<Handle> LogIn(const Endpoint& endpoint, const std::stop_token& stop) {
  static std::once_flag once;
  std::call_once(once, [] { mysql_library_init(0, nullptr, nullptr); });

  Handle handle(mysql_init(nullptr));
  if (handle == nullptr) return arrow::Status::OutOfMemory("cannot start a MySQL connection");
  Configure(handle.get(), endpoint);
  Login login{endpoint, handle.get()};
  current_login = &login;
  const arrow::Status status = Connect(login, stop);
  current_login = nullptr;
  ARROW_RETURN_NOT_OK(Within("cannot connect to MySQL", status));
  return handle;
}

bool MayPass(unsigned int code) {
  constexpr unsigned int kPassing[] = {
      CR_CONNECTION_ERROR, CR_CONN_HOST_ERROR, CR_SERVER_GONE_ERROR, CR_SERVER_LOST,
      ER_CON_COUNT_ERROR,  ER_SERVER_SHUTDOWN, ER_LOCK_WAIT_TIMEOUT, ER_LOCK_DEADLOCK};
  return std::ranges::count(kPassing, code) > 0;
}

void ServeLocalData(st_mysql* handle, std::string_view* data) {
  const auto open = [](void** state, const char* /*name*/, void* served) {
    *state = served;
    return served == nullptr ? 1 : 0;
  };
  const auto read = [](void* state, char* buffer, unsigned int size) {
    auto& rest = *static_cast<std::string_view*>(state);
    const size_t copied = rest.copy(buffer, size);
    rest.remove_prefix(copied);
    return static_cast<int>(copied);
  };
  const auto describe_error = [](void* /*state*/, char* buffer, unsigned int size) {
    std::snprintf(buffer, size, "the server asked for a local file, which bowshot never sends");
    return CR_UNKNOWN_ERROR;
  };
  mysql_set_local_infile_handler(handle, open, read, [](void*) {}, describe_error, data);
}

}  // namespace bowshot::mysql
