// Reads a table by parallel binary COPY and throws the bytes away.
//
// libpq spends about as long on each row as a whole decoder does, so it only connects and sends
// the query. The reply is drained from the socket, which therefore must not use TLS.

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include <fcntl.h>
#include <libpq-fe.h>
#include <unistd.h>

#include "floor.h"

namespace bowshot::bench {
namespace {

using Connection = std::unique_ptr<PGconn, decltype(&PQfinish)>;

Connection Connect(const char* url) {
  Connection connection(PQconnectdb(url), PQfinish);
  Require(PQstatus(connection.get()) == CONNECTION_OK, PQerrorMessage(connection.get()));
  Require(PQsslInUse(connection.get()) == 0, "The connection must not use TLS.");
  return connection;
}

int64_t CountPages(const char* url, const std::string& table) {
  const Connection connection = Connect(url);
  const std::string query =
      "SELECT pg_relation_size('" + table + "') / current_setting('block_size')::int";
  const std::unique_ptr<PGresult, decltype(&PQclear)> result(
      PQexec(connection.get(), query.c_str()), PQclear);
  Require(PQntuples(result.get()) == 1, PQerrorMessage(connection.get()));
  return std::stoll(PQgetvalue(result.get(), 0, 0));
}

// Reads up to the ReadyForQuery message, and requires that the COPY completed just before it.
void Drain(int socket) {
  using std::string_view_literals::operator""sv;
  constexpr std::string_view kReady = "Z\0\0\0\5I"sv;
  constexpr std::string_view kCopyDone = "c\0\0\0\4C"sv;
  constexpr size_t kTailBytes = 64;

  Require(fcntl(socket, F_SETFL, 0) == 0, "Cannot make the socket block.");
  std::array<char, 256 << 10> buffer;
  std::string tail;
  while (!tail.ends_with(kReady)) {
    const ssize_t count = read(socket, buffer.data(), buffer.size());
    Require(count > 0, "The server closed the connection.");
    const size_t kept = std::min<size_t>(count, kTailBytes);
    tail.erase(0, tail.size() - std::min(tail.size(), kTailBytes));
    tail.append(buffer.data() + count - kept, kept);
  }
  Require(tail.find(kCopyDone) != std::string::npos, "The COPY failed: see the server's log.");
}

void CopyPages(const char* url, const std::string& table, int64_t begin, int64_t end) {
  const Connection connection = Connect(url);
  const std::string query = "COPY (SELECT * FROM " + table + " WHERE ctid >= '(" +
                            std::to_string(begin) + ",0)' AND ctid < '(" + std::to_string(end) +
                            ",0)') TO STDOUT (FORMAT binary)";
  Require(PQsendQuery(connection.get(), query.c_str()) == 1, PQerrorMessage(connection.get()));
  Drain(PQsocket(connection.get()));
}

}  // namespace
}  // namespace bowshot::bench

int main(int argc, char** argv) {
  using namespace bowshot::bench;
  Require(argc == 4, "Usage: bench_postgres_floor URL TABLE CONNECTIONS");
  const char* url = argv[1];
  const std::string table = argv[2];
  ReadInParallel(0, CountPages(url, table), std::stoi(argv[3]),
                 [&](int64_t begin, int64_t end) { CopyPages(url, table, begin, end); });
}
