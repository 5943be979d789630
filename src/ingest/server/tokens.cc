#include "ingest/server/tokens.h"

#include <array>
#include <ctime>

#include <arrow/util/base64.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "core/strings.h"

namespace bowshot::server {
namespace {

std::string Signature(const Settings& settings, std::string_view text) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  HMAC(EVP_sha256(), settings.client_secret.data(), static_cast<int>(settings.client_secret.size()),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(), &size);
  return arrow::util::base64_encode({reinterpret_cast<const char*>(digest.data()), size});
}

// Takes the same time wherever the two differ.
bool Same(const Settings& settings, std::string_view a, std::string_view b) {
  const std::string x = Signature(settings, a);
  const std::string y = Signature(settings, b);
  return !x.empty() && x.size() == y.size() && CRYPTO_memcmp(x.data(), y.data(), x.size()) == 0;
}

std::string TokenUntil(const Settings& settings, int64_t expiry) {
  const std::string time = std::to_string(expiry);
  return time + "." + Signature(settings, settings.client_id + "\n" + time);
}

}  // namespace

std::optional<std::string> IssueToken(const Settings& settings, std::string_view authorization) {
  const std::string expected =
      "Basic " + arrow::util::base64_encode(settings.client_id + ":" + settings.client_secret);
  if (!settings.client_id.empty() && !Same(settings, authorization, expected)) return std::nullopt;
  return TokenUntil(settings, std::time(nullptr) + kTokenSeconds);
}

bool IsAuthorized(const Settings& settings, std::string_view authorization) {
  constexpr std::string_view kScheme = "Bearer ";
  if (settings.client_id.empty()) return true;
  if (!authorization.starts_with(kScheme)) return false;
  const std::string_view token = authorization.substr(kScheme.size());
  const int64_t expiry = ParseInteger(token.substr(0, token.find('.'))).value_or(0);
  return expiry > std::time(nullptr) && Same(settings, token, TokenUntil(settings, expiry));
}

}  // namespace bowshot::server
