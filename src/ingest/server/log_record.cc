#include "ingest/server/log_record.h"

#include <array>
#include <charconv>
#include <cstring>
#include <optional>

#include <arrow/buffer.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/key_value_metadata.h>

#include "core/xxh.h"
#include "ingest/wire/ipc_preflight.h"
#include "ingest/wire/names.h"

namespace bowshot::server {
namespace {

constexpr std::string_view kMark = "bowshot-log-1:";
constexpr size_t kDigits = 16;
constexpr size_t kStampBytes = kMark.size() + kDigits + wire::kProducerDigits + kDigits;
constexpr std::string_view kContinuation = "\xff\xff\xff\xff";
constexpr size_t kPrefixBytes = 8;
constexpr std::array<char, 8> kPadding = {};

const std::string kNobody(wire::kProducerDigits, '0');

std::string Hex(uint64_t value) {
  std::string digits(kDigits, '0');
  for (auto digit = digits.rbegin(); value != 0; value >>= 4)
    *digit++ = "0123456789abcdef"[value & 15];
  return digits;
}

size_t PaddingAfter(size_t bytes) { return (8 - bytes % 8) % 8; }

// `head` has zeros for its checksum.
uint64_t Checksum(std::string_view head, const std::vector<std::string_view>& body) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_64bits_reset(&state);
  XXH3_64bits_update(&state, head.data(), head.size());
  for (const std::string_view piece : body) XXH3_64bits_update(&state, piece.data(), piece.size());
  return XXH3_64bits_digest(&state);
}

// Takes a whole record off the front of `rest`.
std::optional<Stamp> TakeRecord(std::string_view& rest) {
  if (rest.size() < kPrefixBytes || !rest.starts_with(kContinuation)) return std::nullopt;
  uint32_t header_bytes = 0;
  std::memcpy(&header_bytes, rest.data() + kContinuation.size(), sizeof(header_bytes));
  if (header_bytes > rest.size() - kPrefixBytes) return std::nullopt;
  const auto message = wire::PreflightMessage(rest.substr(kPrefixBytes, header_bytes),
                                              rest.substr(kPrefixBytes + header_bytes));
  if (!message.ok()) return std::nullopt;
  std::string head(rest.substr(0, kPrefixBytes + header_bytes));
  const size_t mark = head.find(kMark);
  if (mark == std::string::npos || head.size() - mark < kStampBytes) return std::nullopt;
  const std::string fields = head.substr(mark + kMark.size(), kStampBytes - kMark.size());
  head.replace(mark + kMark.size(), kDigits, kDigits, '0');
  if (!fields.starts_with(Hex(Checksum(head, {message->body})))) return std::nullopt;

  Stamp stamp{fields.substr(kDigits, wire::kProducerDigits)};
  if (stamp.producer == kNobody) stamp.producer.clear();
  std::from_chars(fields.data() + fields.size() - kDigits, fields.data() + fields.size(),
                  stamp.units, 16);
  rest.remove_prefix(head.size() + message->body.size());
  return stamp;
}

}  // namespace

arrow::Result<std::shared_ptr<arrow::Buffer>> EncodeSchema(const arrow::Schema& schema) {
  return arrow::ipc::SerializeSchema(schema);
}

arrow::Result<Record> EncodeRecord(const arrow::RecordBatch& batch, const Stamp& stamp) {
  const std::string value = std::string(kMark) + Hex(0) +
                            (stamp.producer.empty() ? kNobody : stamp.producer) + Hex(stamp.units);
  arrow::ipc::IpcPayload payload;
  ARROW_RETURN_NOT_OK(
      arrow::ipc::GetRecordBatchPayload(batch, arrow::key_value_metadata({"stamp"}, {value}),
                                        arrow::ipc::IpcWriteOptions::Defaults(), &payload));
  const std::string_view header(*payload.metadata);
  const auto header_bytes = static_cast<uint32_t>(header.size() + PaddingAfter(header.size()));
  std::string head(kContinuation);
  head.append(reinterpret_cast<const char*>(&header_bytes), sizeof(header_bytes)).append(header);
  head.resize(kPrefixBytes + header_bytes);

  Record record{.pieces = {nullptr}, .bytes = std::ssize(head) + payload.body_length};
  std::vector<std::string_view> body;
  for (const auto& buffer : payload.body_buffers) {
    if (!buffer || buffer->size() == 0) continue;
    record.pieces.push_back(buffer);
    if (const size_t padding = PaddingAfter(buffer->size()); padding > 0) {
      record.pieces.push_back(
          std::make_shared<arrow::Buffer>(std::string_view(kPadding.data(), padding)));
    }
  }
  for (size_t i = 1; i < record.pieces.size(); ++i) body.emplace_back(*record.pieces[i]);
  head.replace(head.find(kMark) + kMark.size(), kDigits, Hex(Checksum(head, body)));
  record.pieces[0] = arrow::Buffer::FromString(std::move(head));
  return record;
}

size_t ScanRecords(std::string_view bytes, const std::function<void(const Stamp&)>& visit) {
  std::string_view rest = bytes;
  while (const auto stamp = TakeRecord(rest)) visit(*stamp);
  return bytes.size() - rest.size();
}

bool HoldsSeveralRecords(std::string_view tail) { return tail.find(kMark) != tail.rfind(kMark); }

}  // namespace bowshot::server
