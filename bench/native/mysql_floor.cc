// Reads a table over parallel ranges of its key and throws the rows away.

#include <memory>
#include <string>

#include <mariadb/mysql.h>

#include "floor.h"

namespace bowshot::bench {
namespace {

using Connection = std::unique_ptr<MYSQL, decltype(&mysql_close)>;

struct Login {
  unsigned port;
  const char* password;
  const char* database;
};

Connection Connect(const Login& login) {
  Connection connection(mysql_init(nullptr), mysql_close);
  const my_bool off = 0;
  mysql_options(connection.get(), MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &off);
  mysql_options(connection.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
  const bool connected = mysql_real_connect(connection.get(), "127.0.0.1", "root", login.password,
                                            login.database, login.port, nullptr, 0) != nullptr;
  Require(connected, mysql_error(connection.get()));
  Require(mysql_get_ssl_cipher(connection.get()) == nullptr, "The connection must not use TLS.");
  return connection;
}

int64_t QueryInteger(MYSQL* connection, const std::string& query) {
  Require(mysql_query(connection, query.c_str()) == 0, mysql_error(connection));
  const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(
      mysql_store_result(connection), mysql_free_result);
  return std::stoll(mysql_fetch_row(result.get())[0]);
}

// Uses a prepared statement, whose binary rows cost the server less than text. With no result
// bound, fetching decodes nothing.
void Drain(MYSQL* connection, const std::string& query) {
  const std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)> owner(mysql_stmt_init(connection),
                                                                       mysql_stmt_close);
  MYSQL_STMT* statement = owner.get();
  const bool started = mysql_stmt_prepare(statement, query.c_str(), query.size()) == 0 &&
                       mysql_stmt_execute(statement) == 0;
  Require(started, mysql_stmt_error(statement));
  int status = 0;
  while (status == 0) status = mysql_stmt_fetch(statement);
  Require(status == MYSQL_NO_DATA, mysql_stmt_error(statement));
}

}  // namespace
}  // namespace bowshot::bench

int main(int argc, char** argv) {
  using namespace bowshot::bench;
  Require(argc == 7, "Usage: bench_mysql_floor PORT PASSWORD DATABASE TABLE KEY CONNECTIONS");
  const Login login = {static_cast<unsigned>(std::stoi(argv[1])), argv[2], argv[3]};
  const std::string from = std::string(" FROM ") + argv[4];
  const std::string key = argv[5];

  const Connection connection = Connect(login);
  const int64_t least = QueryInteger(connection.get(), "SELECT min(" + key + ")" + from);
  const int64_t most = QueryInteger(connection.get(), "SELECT max(" + key + ")" + from);
  ReadInParallel(least, most + 1, std::stoi(argv[6]), [&](int64_t begin, int64_t end) {
    const std::string range = std::to_string(begin) + " AND " + std::to_string(end - 1);
    Drain(Connect(login).get(), "SELECT *" + from + " WHERE " + key + " BETWEEN " + range);
  });
}
