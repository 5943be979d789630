// `bowshot serve`.

#include <array>
#include <cstdlib>

#include "cli/command.h"
#include "config/connections.h"
#include "core/error.h"
#include "core/location.h"
#include "format/format.h"
#include "run/destinations.h"

namespace bowshot::cli {
namespace {

using enum Option::Kind;

constexpr Option kListen{"listen", kText, "HOST:PORT for gRPC (default: 127.0.0.1:8815)"};
constexpr Option kHttp{"http", kText, "HOST:PORT for tokens, /healthz and /metrics"};
constexpr Option kCertificate{"tls-cert", kText, "The certificate chain, in PEM"};
constexpr Option kKey{"tls-key", kText, "Its private key, in PEM"};
constexpr Option kLogFolder{
    "log-dir", kText, "Where acknowledged rows wait (default: _log in a local target folder)"};
constexpr Option kPublishBytes{"publish-bytes", kBytes,
                               "Publish a table's rows once they are this large (default: 128MiB)"};
constexpr Option kPublishMs{"publish-ms", kInteger,
                            "Or once the oldest has waited this long (default: 5000)"};
constexpr Option kMaxLogBytes{"max-log-bytes", kBytes,
                              "Hold clients back while so much is unpublished (default: 4GiB)"};
constexpr Option kMaxStreams{"max-streams", kInteger, "Refuse streams beyond these (default: 256)"};
constexpr Option kMemory{"memory", kBytes, "Budget for messages and publishing (default: 512MiB)"};

constexpr std::array kFlags = {kListen,     kHttp,         kCertificate, kKey,
                               kLogFolder,  kPublishBytes, kPublishMs,   kMaxLogBytes,
                               kMaxStreams, kMemory,       kCompression};
constexpr std::array kGroups = {OptionGroup{"Serving", kFlags}};

constexpr std::string_view kFooter =
    R"(TARGET is a folder or a database. An address other than loopback needs TLS, and the
variables BOWSHOT_CLIENT_ID and BOWSHOT_CLIENT_SECRET.

Examples:
  bowshot serve lake/ --listen 127.0.0.1:8815
  bowshot serve postgres://user@host/db --log-dir /var/lib/bowshot --http 127.0.0.1:8816)";

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

arrow::Result<server::Settings> SettingsOf(const Options& flags, const Location& target) {
  server::Settings settings{.certificate = flags.Text(kCertificate).value_or(""),
                            .private_key = flags.Text(kKey).value_or(""),
                            .client_id = Variable("BOWSHOT_CLIENT_ID"),
                            .client_secret = Variable("BOWSHOT_CLIENT_SECRET")};
  ARROW_ASSIGN_OR_RAISE(settings.listen,
                        server::Address::Parse(flags.Text(kListen).value_or(":8815")));
  if (const auto http = flags.Text(kHttp)) {
    ARROW_ASSIGN_OR_RAISE(settings.http, server::Address::Parse(*http));
  }
  // The log is the only copy of acknowledged rows, so its place is never left to chance.
  settings.log_folder =
      flags.Text(kLogFolder).value_or(target.scheme == "file" ? target.path + "_log" : "");
  if (settings.log_folder.empty())
    return UsageError(
        "give --log-dir: a local folder for the rows that are acknowledged but not yet published");
  settings.publish_bytes = flags.Number(kPublishBytes).value_or(settings.publish_bytes);
  settings.max_log_bytes = flags.Number(kMaxLogBytes).value_or(settings.max_log_bytes);
  settings.memory = flags.Number(kMemory).value_or(settings.memory);
  const int64_t age = flags.Number(kPublishMs).value_or(settings.publish_age.count());
  const int64_t streams = flags.Number(kMaxStreams).value_or(settings.max_streams);
  if (age < 1 || age > 86'400'000 || streams < 1 || streams > 10'000 ||
      settings.memory < 64 << 20 || settings.max_log_bytes == 0) {
    return UsageError(
        "--publish-ms takes 1 to 86400000, --max-streams 1 to 10000, --memory 64MiB or more, and "
        "--max-log-bytes more than 0");
  }
  settings.publish_age = std::chrono::milliseconds(age);
  settings.max_streams = static_cast<int>(streams);
  return settings;
}

arrow::Result<int> Run(const Call& call, Console& console, const std::stop_token& stop) {
  const Options flags(call.flags);
  Job job;
  ARROW_ASSIGN_OR_RAISE(job.target, config::ResolveEnd(call.operands[0]));
  ARROW_ASSIGN_OR_RAISE(const Location target, Location::Parse(job.target));
  ARROW_ASSIGN_OR_RAISE(const server::Settings settings, SettingsOf(flags, target));
  job.memory = settings.memory / 4;
  if (const auto codec = flags.Text(kCompression)) {
    if (!target.path.ends_with('/')) return UsageError("--compression is for a folder");
    job.options[std::string(kCompression.name)] = *codec;
  }
  // Without the stop: publishing goes on while the server drains.
  ARROW_ASSIGN_OR_RAISE(const auto destination, run::OpenDestination(job, {}));
  ARROW_RETURN_NOT_OK(server::Serve(settings, *destination, stop,
                                    [&](std::string_view line) { console.Say(line); }));
  console.Say("Every acknowledged row is published");
  return kArrived;
}

}  // namespace

Command ServeCommand() {
  return {"serve", "TARGET", "Take rows from Zerobus and Flight clients, durably",
          Run,     kGroups,  false,
          "",      kFooter};
}

}  // namespace bowshot::cli
