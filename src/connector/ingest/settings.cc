#include "connector/ingest/settings.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <limits>

#include "core/context.h"
#include "core/error.h"
#include "core/location.h"
#include "core/strings.h"
#include "ingest/client/address.h"
#include "ingest/wire/names.h"

namespace bowshot::ingest {
namespace {

using Kind = Option::Kind;

constexpr Option kOAuthUrl{"oauth-url", Kind::kText,
                           "The workspace that gives tokens for the ID:SECRET in the URL"};
constexpr Option kHeader{"grpc-header", Kind::kList, "Further headers, each as 'name: value'"};
constexpr Option kTlsCa{"tls-ca", Kind::kText, "A PEM file of the certificates to trust"};
constexpr Option kCompression{"ipc-compression", Kind::kChoice, "How batches travel (none)",
                              "none|lz4|zstd"};
constexpr Option kRetries{"recovery-retries", Kind::kInteger,
                          "Reconnections in a row without progress (4)"};
constexpr Option kBackoff{"recovery-backoff-ms", Kind::kInteger,
                          "The wait before the first of them, which then doubles (2000)"};
constexpr Option kConnectTimeout{"connect-timeout-ms", Kind::kInteger,
                                 "How long one attempt to connect may take (15000)"};
constexpr Option kAckTimeout{"ack-timeout-ms", Kind::kInteger,
                             "How long the server may acknowledge nothing (60000)"};
constexpr Option kFlushTimeout{"flush-timeout-ms", Kind::kInteger,
                               "How long to wait for room, or for the last ack (300000)"};
constexpr std::array kOptions = {kOAuthUrl, kHeader,         kTlsCa,      kCompression, kRetries,
                                 kBackoff,  kConnectTimeout, kAckTimeout, kFlushTimeout};

bool IsZerobusTable(std::string_view table) {
  const auto legal = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.'; };
  return std::ranges::all_of(table, legal) && std::ranges::count(table, '.') == 2 &&
         ("." + std::string(table) + ".").find("..") == std::string::npos;
}

arrow::Result<std::optional<OAuth>> OAuthOf(const Location& location, bool zerobus,
                                            Context& context) {
  const auto or_variable = [&](const std::string& given, const char* name) -> std::string {
    const char* value = zerobus && given.empty() ? std::getenv(name) : nullptr;
    return value ? value : given;
  };
  const std::string url = context.options().Text(kOAuthUrl).value_or("");
  OAuth oauth{or_variable(url, "DATABRICKS_HOST"),
              or_variable(location.user, "DATABRICKS_CLIENT_ID"),
              or_variable(location.password.value_or(""), "DATABRICKS_CLIENT_SECRET")};
  if (url.empty() && oauth.client_id.empty() && oauth.client_secret.empty()) return std::nullopt;
  if (oauth.url.empty() || oauth.client_id.empty() || oauth.client_secret.empty()) {
    return UsageError("OAuth needs --oauth-url, and a target such as " + location.scheme +
                      "://ID:SECRET@HOST");
  }
  context.AddSecret(oauth.client_secret);
  return oauth;
}

arrow::Result<Headers> HeadersOf(const Options& options) {
  Headers headers;
  for (const std::string_view header : options.List(kHeader)) {
    const size_t colon = header.find(':');
    if (colon == std::string_view::npos) return UsageError("--grpc-header takes 'name: value'");
    headers.emplace_back(Lower(Trim(header.substr(0, colon))), Trim(header.substr(colon + 1)));
  }
  return headers;
}

ArrowOptions ArrowOptionsOf(Context& context) {
  const Options& given = context.options();
  ArrowOptions options;
  const auto codec = given.Text(kCompression);
  if (codec == "lz4") options.compression = ArrowOptions::Compression::kLz4;
  if (codec == "zstd") options.compression = ArrowOptions::Compression::kZstd;

  StreamOptions& stream = options.stream;
  // There is one writer, which may use half of all the memory. The largest row must fit.
  stream.max_buffered_bytes = std::max(context.worker_memory() * context.threads() / 2,
                                       wire::kMaxMessageBytes + 4 * context.batch_bytes());
  stream.recovery_retries =
      static_cast<int>(std::min<int64_t>(given.Number(kRetries).value_or(stream.recovery_retries),
                                         std::numeric_limits<int>::max() - 1));
  const auto read_time = [&](const Option& option, StreamOptions::Duration& time) {
    time = StreamOptions::Duration(given.Number(option).value_or(time.count()));
  };
  read_time(kBackoff, stream.recovery_backoff);
  read_time(kConnectTimeout, stream.connect_timeout);
  read_time(kAckTimeout, stream.ack_timeout);
  read_time(kFlushTimeout, stream.flush_timeout);
  stream.log = [&context](std::string_view message) { context.Notice(message); };
  return options;
}

}  // namespace

OptionGroup TargetOptions() { return {"Ingest streams", kOptions}; }

arrow::Result<TargetSettings> TargetSettings::Of(const Location& location, const std::string& table,
                                                 Context& context) {
  const bool zerobus = location.scheme == "zerobus";
  if (location.path.size() > 1 || !location.parameters.empty()) {
    return UsageError("a stream's URL has no path or query. Name the table with --into");
  }
  if (zerobus && !IsZerobusTable(table)) {
    return UsageError("Zerobus needs --into CATALOG.SCHEMA.TABLE, in letters, digits and '_'");
  }
  Destination destination{location.host, table, /*tls=*/location.scheme != "grpc"};
  if (destination.tls && LacksPort(destination.address)) destination.address += ":443";
  ARROW_ASSIGN_OR_RAISE(destination.oauth, OAuthOf(location, zerobus, context));
  if (destination.tls || destination.oauth) {
    destination.ca_file = context.options().Text(kTlsCa).value_or("");
  }
  ARROW_ASSIGN_OR_RAISE(Headers headers, HeadersOf(context.options()));
  if (!headers.empty()) destination.headers = [all = std::move(headers)] { return all; };
  return TargetSettings{std::move(destination), ArrowOptionsOf(context), zerobus};
}

}  // namespace bowshot::ingest
