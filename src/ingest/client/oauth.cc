#include "ingest/client/oauth.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <arrow/util/uri.h>
#include <curl/curl.h>
#include <simdjson.h>

#include "core/error.h"
#include "core/json_text.h"
#include "core/strings.h"
#include "ingest/client/address.h"
#include "ingest/wire/names.h"

namespace bowshot::ingest {
namespace {

using stream::Clock;
using stream::Error;

constexpr auto kRenewAhead = std::chrono::minutes(5);
constexpr int64_t kLongestLifeSeconds = 365 * 24 * 3600;
constexpr size_t kMaxResponseBytes = 1 << 20;

std::string Privilege(std::string_view kind, std::string_view path, std::string privileges) {
  json_text::Members members = {{"type", json_text::String("unity_catalog_privileges")},
                                {"privileges", std::move(privileges)},
                                {"object_type", json_text::String(kind)},
                                {"object_full_path", json_text::String(path)}};
  if (kind == "TABLE") members.emplace_back("operations", R"(["zerobuswrite"])");
  return json_text::Object(members);
}

// Asks for no more than writing to the table takes.
std::string Form(std::string_view address, std::string_view table) {
  const std::string workspace(address.substr(0, address.find_first_of(".:")));
  std::vector<std::string> details;
  if (std::ranges::count(table, '.') == 2) {
    details = {Privilege("CATALOG", table.substr(0, table.find('.')), R"(["USE CATALOG"])"),
               Privilege("SCHEMA", table.substr(0, table.rfind('.')), R"(["USE SCHEMA"])")};
  }
  details.push_back(Privilege("TABLE", table, R"(["SELECT","MODIFY"])"));
  return "grant_type=client_credentials&scope=all-apis&resource=" +
         arrow::util::UriEscape("api://databricks/workspaces/" + workspace +
                                "/zerobusDirectWriteApi") +
         "&authorization_details=" + arrow::util::UriEscape('[' + Join(details, ",") + ']');
}

size_t Collect(const char* data, size_t /*item_size*/, size_t size, void* body) {
  auto& text = *static_cast<std::string*>(body);
  return text.append(data, size).size() <= kMaxResponseBytes ? size : 0;
}

int CheckStop(void* stop, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<const std::stop_token*>(stop)->stop_requested();
}

// 0 if the server does not say, so that the token serves one call.
int64_t LifeSeconds(const simdjson::dom::object& grant) {
  int64_t seconds = 0;
  if (std::string_view text; grant["expires_in"].get(text) == simdjson::SUCCESS) {
    seconds = ParseInteger(text).value_or(0);
  } else if (grant["expires_in"].get(seconds) != simdjson::SUCCESS) {
    seconds = 0;
  }
  return std::clamp<int64_t>(seconds, 0, kLongestLifeSeconds);
}

}  // namespace

struct TokenSource::Response {
  long status = 0;
  std::string body;
};

arrow::Result<std::unique_ptr<TokenSource>> TokenSource::For(const Destination& destination) {
  std::unique_ptr<TokenSource> source(new TokenSource);
  source->oauth_ = *destination.oauth;
  std::string& url = source->oauth_.url;
  if (url.find("://") == std::string::npos) url.insert(0, "https://");
  const size_t start = url.find("://") + 3;
  const std::string address = url.substr(start, url.find('/', start) - start);
  source->loopback_ = IsLoopback(address);
  const bool safe =
      url.starts_with("https://") || (url.starts_with("http://") && source->loopback_);
  if (!safe || !IsAddress(address) || url.find_first_of("?#") != std::string::npos) {
    return UsageError("the OAuth URL must be https://HOST, or http:// on a loopback address");
  }
  while (url.ends_with('/')) url.pop_back();
  if (!url.ends_with(wire::kTokenPath)) url += wire::kTokenPath;
  source->ca_file_ = destination.ca_file;
  source->form_ = Form(destination.address, destination.table);
  return source;
}

stream::Result<std::string> TokenSource::Get(const stream::OpenRequest& request) {
  const Clock::time_point now = Clock::now();
  if (now + kRenewAhead < expiry_) return token_;
  stream::OpenRequest renewal = request;
  // With a token to fall back on, leave time to use it.
  if (now < expiry_) renewal.deadline -= (request.deadline - now) / 2;
  const stream::Outcome failed = Renew(renewal);
  if (failed && Clock::now() >= expiry_) return *failed;
  return token_;
}

stream::Result<TokenSource::Response> TokenSource::Post(const stream::OpenRequest& request) const {
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* const curl = handle.get();
  const auto left = std::chrono::ceil<stream::Duration>(request.deadline - Clock::now());
  Response response;
  curl_easy_setopt(curl, CURLOPT_URL, oauth_.url.c_str());
  curl_easy_setopt(curl, CURLOPT_USERNAME, oauth_.client_id.c_str());
  curl_easy_setopt(curl, CURLOPT_PASSWORD, oauth_.client_secret.c_str());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, form_.c_str());
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, std::max<long>(left.count(), 1));
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Collect);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response.body);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, CheckStop);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &request.stop);
  if (loopback_) curl_easy_setopt(curl, CURLOPT_PROXY, "");
  if (!ca_file_.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file_.c_str());
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    const bool lasting = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    return Error{lasting ? Error::Kind::kFatal : Error::Kind::kRetryable,
                 "no token from " + oauth_.url + ": " + curl_easy_strerror(code)};
  }
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  return response;
}

stream::Outcome TokenSource::Renew(const stream::OpenRequest& request) {
  const Clock::time_point asked = Clock::now();
  const stream::Result<Response> posted = Post(request);
  if (const auto* error = std::get_if<Error>(&posted)) return *error;
  // The body is never shown, since it may repeat the credentials.
  const auto& [status, body] = std::get<Response>(posted);
  if (status != 200) {
    const bool passing = status >= 500 || status == 429;
    return Error{passing ? Error::Kind::kRetryable : Error::Kind::kFatal,
                 "no token from " + oauth_.url + ": HTTP " + std::to_string(status) +
                     (passing ? "" : ". Check the client's id, its secret and its grants")};
  }
  simdjson::dom::parser parser;
  simdjson::dom::object grant;
  std::string_view token;
  if (parser.parse(body).get(grant) != simdjson::SUCCESS ||
      grant["access_token"].get(token) != simdjson::SUCCESS || token.empty()) {
    return Error{Error::Kind::kFatal, "the answer of " + oauth_.url + " has no access_token"};
  }
  token_ = token;
  expiry_ = asked + std::chrono::seconds(LifeSeconds(grant));
  return {};
}

}  // namespace bowshot::ingest
