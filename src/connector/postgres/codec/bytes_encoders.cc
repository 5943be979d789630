#include <algorithm>
#include <string>

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/type.h>

#include "connector/postgres/codec/value_encoder.h"
#include "core/error.h"
#include "core/types.h"

namespace bowshot::postgres {
namespace {

using arrow::Status;
using Kind = Type::Kind;

// Writes the bytes of each value as they are.
class BytesEncoder : public ValueEncoder {
 public:
  explicit BytesEncoder(EncoderPlace place, bool jsonb = false)
      : ValueEncoder(place), jsonb_(jsonb) {}

  int64_t MaxBytes(int64_t begin, int64_t end) const override {
    return begin == end ? 0 : 5 * (end - begin) + offsets_[end] - offsets_[begin];
  }

 protected:
  Status Prepare(const std::shared_ptr<arrow::Array>& values) override {
    values_ = std::static_pointer_cast<arrow::BinaryArray>(values);
    offsets_ = values_->raw_value_offsets();
    data_ = reinterpret_cast<const char*>(values_->raw_data());
    data_end_ = values_->length() == 0 ? 0 : offsets_[values_->length()];
    return Status::OK();
  }

 private:
  char* WriteValue(int64_t row, char* start) const override {
    const int32_t offset = offsets_[row];
    const int32_t length = offsets_[row + 1] - offset;
    start[4] = kJsonbVersion;
    char* out = start + 4 + jsonb_;
    if (length <= kCursorSlack && data_end_ - offset >= kCursorSlack) {
      std::memcpy(out, data_ + offset, kCursorSlack);
    } else {
      std::copy_n(data_ + offset, length, out);
    }
    return Close(start, out + length);
  }

  const bool jsonb_;
  std::shared_ptr<arrow::BinaryArray> values_;
  const int32_t* offsets_ = nullptr;
  const char* data_ = nullptr;
  int32_t data_end_ = 0;
};

// Writes text, or what the server makes of it.
class TextEncoder final : public BytesEncoder {
 public:
  explicit TextEncoder(EncoderPlace place) : BytesEncoder(place, place.type.kind == Kind::kJsonb) {}

 private:
  Status Prepare(const std::shared_ptr<arrow::Array>& values) override {
    auto texts = std::static_pointer_cast<arrow::StringArray>(values);
    if (MayHoldNul(*texts)) {
      ARROW_ASSIGN_OR_RAISE(texts, WithoutNul(*texts));
    }
    const Type& type = place().type;
    if (type.kind == Kind::kText && type.modifier >= 4) {
      ARROW_RETURN_NOT_OK(CheckLengths(*texts, type.modifier - 4));
    }
    const bool is_text =
        type.kind == Kind::kText || type.kind == Kind::kJson || type.kind == Kind::kJsonb;
    if (is_text || !type.binary || texts->null_count() == texts->length()) {
      return BytesEncoder::Prepare(texts);
    }
    ARROW_ASSIGN_OR_RAISE(const auto parsed, place().options.parse(*texts, type, place().column));
    return BytesEncoder::Prepare(parsed);
  }

  static bool MayHoldNul(const arrow::StringArray& texts) {
    const int64_t bytes = texts.total_values_length();
    return bytes > 0 && std::memchr(texts.raw_data() + texts.value_offset(0), 0, bytes) != nullptr;
  }

  arrow::Result<std::shared_ptr<arrow::StringArray>> WithoutNul(const arrow::StringArray& texts) {
    const EncodeOptions& options = place().options;
    arrow::StringBuilder builder;
    int64_t replaced = 0;
    for (const std::optional<std::string_view> text : texts) {
      if (!text || text->find('\0') == std::string_view::npos) {
        ARROW_RETURN_NOT_OK(builder.AppendOrNull(text));
      } else if (options.nul_replacement) {
        ARROW_RETURN_NOT_OK(builder.Append(ReplaceNul(*text, *options.nul_replacement)));
        ++replaced;
      } else {
        return Refusal(place().column, ReplaceNul(*text, "\\0"),
                       "holds a NUL character, which Postgres cannot store in text",
                       "Give what to put in its place with --replace-nul TEXT.");
      }
    }
    if (replaced > 0 && options.count_replaced) options.count_replaced(replaced);
    std::shared_ptr<arrow::StringArray> result;
    ARROW_RETURN_NOT_OK(builder.Finish(&result));
    return result;
  }

  static std::string ReplaceNul(std::string_view text, std::string_view replacement) {
    std::string result;
    for (const char& c : text) result += c == '\0' ? replacement : std::string_view(&c, 1);
    return result;
  }

  // The server would cut off spaces beyond the limit without a word.
  Status CheckLengths(const arrow::StringArray& texts, int32_t limit) const {
    const auto begins_character = [](char c) { return (c & 0xc0) != 0x80; };
    for (int64_t row = 0; row < texts.length(); ++row) {
      if (texts.value_length(row) > limit && !IsNull(row) &&
          std::ranges::count_if(texts.GetView(row), begins_character) > limit) {
        return Refuse(row);
      }
    }
    return Status::OK();
  }
};

}  // namespace

std::unique_ptr<ValueEncoder> MakeBytesEncoder(const arrow::DataType& from, EncoderPlace place) {
  if (from.id() == arrow::Type::STRING || IsJson(from)) return std::make_unique<TextEncoder>(place);
  const bool bytes = from.id() == arrow::Type::BINARY && place.type.kind == Kind::kBytes;
  return bytes ? MakeNativeEncoder(place) : nullptr;
}

std::unique_ptr<ValueEncoder> MakeNativeEncoder(EncoderPlace place) {
  return std::make_unique<BytesEncoder>(place);
}

}  // namespace bowshot::postgres
