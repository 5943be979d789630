#include "core/error.h"

#include <cerrno>
#include <memory>
#include <system_error>
#include <utility>

#include "bowshot/copy.h"
#include "core/strings.h"

namespace bowshot {
namespace {

// Marks a status as being of one kind. Kinds are told apart by the address of their tag.
class Tag final : public arrow::StatusDetail {
 public:
  explicit Tag(const char* name) : name_(name) {}
  const char* type_id() const override { return name_; }
  std::string ToString() const override { return name_; }

 private:
  const char* name_;
};

const auto kUsage = std::make_shared<Tag>("usage");
const auto kUnknownColumn = std::make_shared<Tag>("unknown column");
const auto kGuessMissed = std::make_shared<Tag>("guess missed");
const auto kTransient = std::make_shared<Tag>("transient");

// Keeps a value to one short line.
std::string Excerpt(std::string_view value) {
  constexpr size_t kLongest = 100;
  std::string excerpt;
  for (const char c : value) {
    const auto byte = static_cast<unsigned char>(c);
    const bool begins_character = (byte & 0xC0) != 0x80;
    if (excerpt.size() >= kLongest + (begins_character ? 0 : 3)) return excerpt + "...";
    if (byte < 0x20 || byte == 0x7F) {
      constexpr std::string_view kHex = "0123456789abcdef";
      excerpt += {'\\', 'x', kHex[byte >> 4], kHex[byte & 15]};
    } else {
      excerpt += c;
    }
  }
  return excerpt;
}

}  // namespace

arrow::Status UsageError(std::string message) {
  return {arrow::StatusCode::Invalid, std::move(message), kUsage};
}

arrow::Status UnknownColumn(std::string message) {
  return {arrow::StatusCode::Invalid, std::move(message), kUnknownColumn};
}

bool IsUnknownColumn(const arrow::Status& status) { return status.detail() == kUnknownColumn; }

bool IsUsageError(const arrow::Status& status) {
  return status.detail() == kUsage || IsUnknownColumn(status);
}

arrow::Status Refusal(std::string_view column, std::string_view value, std::string_view reason,
                      std::string_view remedy) {
  return arrow::Status::Invalid("column ", Quote(column), ": value ", Excerpt(value), " ", reason,
                                remedy.empty() ? "" : ". ", remedy);
}

arrow::Status GuessMissed(std::string what) {
  return {arrow::StatusCode::Invalid, std::move(what), kGuessMissed};
}

bool IsGuessMissed(const arrow::Status& status) { return status.detail() == kGuessMissed; }

arrow::Status Transient(const arrow::Status& status) {
  return status.ok() ? status : status.WithDetail(kTransient);
}

bool IsTransient(const arrow::Status& status) { return status.detail() == kTransient; }

arrow::Status Within(std::string_view where, const arrow::Status& status) {
  return status.ok() ? status : status.WithMessage(where, ": ", status.message());
}

arrow::Status SystemError(std::string_view action) {
  const std::string cause = std::generic_category().message(errno);
  return arrow::Status::IOError(action, ": ", cause);
}

}  // namespace bowshot
