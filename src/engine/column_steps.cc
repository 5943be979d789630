#include "engine/column_steps.h"

#include <algorithm>
#include <array>

#include <arrow/array.h>
#include <arrow/builder.h>
#include <openssl/evp.h>
#include <utf8proc.h>

#include "core/error.h"
#include "core/kernels.h"
#include "core/strings.h"
#include "core/text/accents.h"
#include "core/types.h"

namespace bowshot {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;

arrow::Result<ArrayPtr> Kernel(const std::string& name, const ArrayPtr& values) {
  ARROW_ASSIGN_OR_RAISE(const auto result, CallKernel(name, {values}));
  return result.make_array();
}

// For what Arrow has no kernel. `rewrite(value, out)` appends the new text, or returns false
// for NULL.
template <typename Rewrite>
arrow::Result<ArrayPtr> Rewritten(const ArrayPtr& values, const Rewrite& rewrite) {
  arrow::StringBuilder builder;
  ARROW_RETURN_NOT_OK(builder.Reserve(values->length()));
  std::string text;
  for (const auto value : static_cast<const arrow::BinaryArray&>(*values)) {
    text.clear();
    ARROW_RETURN_NOT_OK(value && rewrite(*value, text) ? builder.Append(text)
                                                       : builder.AppendNull());
  }
  return builder.Finish();
}

bool AppendHex(std::string_view bytes, std::string& out) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const unsigned char byte : bytes) out.append({kDigits[byte >> 4], kDigits[byte & 15]});
  return true;
}

arrow::Result<ArrayPtr> Hashed(const char* algorithm, const ArrayPtr& values) {
  const std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> digest(EVP_MD_fetch(nullptr, algorithm, nullptr),
                                                          EVP_MD_free);
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  bool worked = digest && state;
  auto hashes = Rewritten(values, [&](std::string_view value, std::string& out) {
    std::array<unsigned char, EVP_MAX_MD_SIZE> hash{};
    unsigned size = 0;
    worked = worked && EVP_DigestInit_ex(state.get(), digest.get(), nullptr) == 1 &&
             EVP_DigestUpdate(state.get(), value.data(), value.size()) == 1 &&
             EVP_DigestFinal_ex(state.get(), hash.data(), &size) == 1;
    return AppendHex({reinterpret_cast<const char*>(hash.data()), size}, out);
  });
  return worked ? hashes : arrow::Status::IOError("OpenSSL cannot compute ", algorithm);
}

bool KeepUnlessEmpty(std::string_view value, std::string& out) { return !(out = value).empty(); }

bool DropNul(std::string_view value, std::string& out) {
  std::erase(out = value, '\0');
  return true;
}

bool DropAccents(std::string_view value, std::string& out) {
  out = text::WithoutAccents(value);
  return true;
}

// Drops control and format characters but tabs and line breaks, and makes odd spaces plain.
bool DropNonPrintable(std::string_view value, std::string& out) {
  while (!value.empty()) {
    utf8proc_int32_t code = 0;
    const auto length = std::max<utf8proc_ssize_t>(
        1, utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(value.data()),
                            std::ssize(value), &code));
    const utf8proc_category_t category = utf8proc_category(code);
    if (category == UTF8PROC_CATEGORY_ZS) {
      out += ' ';
    } else if ((category != UTF8PROC_CATEGORY_CC && category != UTF8PROC_CATEGORY_CF) ||
               code == '\t' || code == '\n' || code == '\r') {
      out += value.substr(0, length);
    }
    value.remove_prefix(length);
  }
  return true;
}

template <bool (*kRewrite)(std::string_view, std::string&)>
arrow::Result<ArrayPtr> Each(const ArrayPtr& values) {
  return Rewritten(values, kRewrite);
}

constexpr ColumnStep::TypeOf kText = arrow::utf8;
constexpr ColumnStep::TypeOf kBytes = arrow::binary;

constexpr auto kSteps = std::to_array<ColumnStep>({
    {"trim_space", kText, kText,
     [](const ArrayPtr& v) { return Kernel("utf8_trim_whitespace", v); }},
    {"lower", kText, kText, [](const ArrayPtr& v) { return Kernel("utf8_lower", v); }},
    {"upper", kText, kText, [](const ArrayPtr& v) { return Kernel("utf8_upper", v); }},
    {"empty_as_null", kText, kText, Each<KeepUnlessEmpty>},
    {"replace_accents", kText, kText, Each<DropAccents>},
    {"replace_0x00", kText, kText, Each<DropNul>},
    {"replace_non_printable", kText, kText, Each<DropNonPrintable>},
    {"hash_md5", kText, kText, [](const ArrayPtr& v) { return Hashed("MD5", v); }},
    {"hash_sha256", kText, kText, [](const ArrayPtr& v) { return Hashed("SHA256", v); }},
    {"hash_sha512", kText, kText, [](const ArrayPtr& v) { return Hashed("SHA512", v); }},
    {"binary_to_hex", kBytes, kText, Each<AppendHex>},
    {"parse_uuid", UuidType, UuidType,
     [](const ArrayPtr& v) { return arrow::Result<ArrayPtr>(v); }},
});

}  // namespace

arrow::Result<const ColumnStep*> ColumnStep::Named(std::string_view name) {
  const auto* step = std::ranges::find(kSteps, name, &ColumnStep::name);
  if (step != kSteps.end()) return step;
  const auto nearest = Nearest(name, Names());
  return UsageError(
      "there is no transform " + Quote(name) + ". " +
      (nearest ? "Did you mean " + *nearest + "?" : "The transforms are " + Join(Names(), ", ")));
}

std::vector<std::string> ColumnStep::Names() {
  std::vector<std::string> names(kSteps.size());
  std::ranges::transform(kSteps, names.begin(), &ColumnStep::name);
  return names;
}

}  // namespace bowshot
