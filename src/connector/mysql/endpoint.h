#pragma once

#include <map>
#include <string>

#include <arrow/result.h>

namespace bowshot {
struct Location;
}

namespace bowshot::mysql {

// The values of the mysql client's --ssl-mode, from weakest to strongest.
enum class SslMode { kDisabled, kPreferred, kRequired, kVerifyCa, kVerifyIdentity };

// Where a server is and how to log in.
struct Endpoint {
  std::string host = "localhost";
  int port = 3306;
  std::string socket;  // If set, used instead of the host and port.
  std::string user;
  std::string password;
  std::string database;

  SslMode ssl_mode = SslMode::kPreferred;
  std::map<std::string, std::string> tls;  // "ssl-ca" and the like, as the client names them.
  bool cleartext_plugin = false;
  int connect_timeout = 30;  // Seconds.

  // Refuses a parameter that it does not know.
  static arrow::Result<Endpoint> Parse(const Location& location);
};

}  // namespace bowshot::mysql
