#include "core/text/column_parser.h"

#include <cstring>
#include <limits>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/util/bitmap_builders.h>

#include "core/text/array_parts.h"
#include "core/text/text_buffer.h"
#include "core/text/validate.h"
#include "core/text/value_readers.h"

namespace bowshot {
namespace {

using Parser = std::unique_ptr<ColumnParser>;
using Type = std::shared_ptr<arrow::DataType>;

// Makes an array of a buffer of values, with one byte for each boolean.
arrow::Result<std::shared_ptr<arrow::Array>> Assemble(const Type& type, int64_t length,
                                                      text::NullMask& nulls,
                                                      arrow::BufferVector buffers) {
  const int64_t null_count = nulls.count();
  ARROW_ASSIGN_OR_RAISE(auto validity, nulls.Finish(length));
  if (type->id() == arrow::Type::NA) return std::make_shared<arrow::NullArray>(length);
  if (type->id() == arrow::Type::BOOL) {
    ARROW_ASSIGN_OR_RAISE(buffers[0], arrow::internal::BytesToBits(buffers[0]->span_as<uint8_t>()));
  }
  buffers.insert(buffers.begin(), std::move(validity));
  return arrow::MakeArray(arrow::ArrayData::Make(type, length, std::move(buffers), null_count));
}

// All of a parser of fixed-width values that does not depend on their type.
class FixedParser : public ColumnParser {
 public:
  FixedParser(Type type, int64_t width) : type_(std::move(type)), width_(width) {}

  void AppendNull() final {
    nulls_.SetNull(length_++);
    std::memset(values_.Reserve(width_), 0, width_);
    values_.Advance(width_);
  }

  void Truncate(int64_t length) final {
    length_ = length;
    nulls_.Truncate(length);
    values_.Truncate(length * width_);
  }

  int64_t length() const final { return length_; }
  int64_t bytes() const final { return values_.size(); }

  arrow::Result<std::shared_ptr<arrow::Array>> Finish() final {
    ARROW_ASSIGN_OR_RAISE(auto values, values_.Finish());
    return Assemble(type_, std::exchange(length_, 0), nulls_, {std::move(values)});
  }

 protected:
  const Type type_;
  const int64_t width_;
  int64_t length_ = 0;
  text::NullMask nulls_;
  text::GrowingBuffer values_;
};

template <typename Reader>
class ParserOf final : public FixedParser {
 public:
  using Value = typename Reader::Value;

  ParserOf(Type type, Reader reader)
      : FixedParser(std::move(type), sizeof(Value)), reader_(reader) {}

  bool Append(std::string_view text) override {
    if (!Read(text, *values_.Reserve<Value>(1))) return false;
    values_.Advance<Value>(1);
    ++length_;
    return true;
  }

  size_t AppendPadded(std::span<const std::string_view> texts) override {
    Value* values = values_.Reserve<Value>(std::ssize(texts));
    [[maybe_unused]] const Reader reader = reader_;  // A copy, which no store can alias.
    size_t i = 0;
    for (; i < texts.size(); ++i) {
      const std::string_view text = texts[i];
      if (text.data() == nullptr) {
        values[i] = {};
        nulls_.SetNull(length_ + static_cast<int64_t>(i));
        continue;
      }
      if constexpr (requires { &Reader::Shortcut; }) {
        if (reader.Shortcut(text, values[i])) continue;
      }
      if (!Read(text, values[i])) break;
    }
    values_.Advance<Value>(static_cast<int64_t>(i));
    length_ += static_cast<int64_t>(i);
    return i;
  }

 private:
  [[gnu::noinline]] bool Read(std::string_view text, Value& value) const {
    const std::optional<Value> read = reader_.Read(text);
    if (read) value = *read;
    return read.has_value();
  }

  const Reader reader_;
};

size_t AppendEach(ColumnParser& parser, std::span<const std::string_view> texts) {
  for (size_t i = 0; i < texts.size(); ++i) {
    if (texts[i].data() == nullptr) {
      parser.AppendNull();
    } else if (!parser.Append(texts[i])) {
      return i;
    }
  }
  return texts.size();
}

// Decodes into the room at the end of `out`, and returns the number of bytes.
std::optional<int64_t> DecodeBinary(std::string_view text, text::GrowingBuffer& out) {
  if (!text.starts_with("\\x") && !text.starts_with("0x")) return std::nullopt;
  const int64_t size = std::ssize(text) / 2 - 1;
  if (!text::ParseHex(text.substr(2), out.Reserve(size))) return std::nullopt;
  return size;
}

class FixedBinaryParser final : public FixedParser {
 public:
  explicit FixedBinaryParser(const Type& type) : FixedParser(type, type->byte_width()) {}

  bool Append(std::string_view text) override {
    if (DecodeBinary(text, values_) != width_) return false;
    values_.Advance(width_);
    ++length_;
    return true;
  }

  size_t AppendPadded(std::span<const std::string_view> texts) override {
    return AppendEach(*this, texts);
  }
};

// Text, JSON and binary.
class BytesParser final : public ColumnParser {
 public:
  explicit BytesParser(Type type) : type_(std::move(type)), id_(type_->id()) { EndValue(); }

  bool Append(std::string_view text) override {
    if (id_ == arrow::Type::BINARY) {
      const std::optional<int64_t> size = DecodeBinary(text, bytes_);
      if (!size) return false;
      bytes_.Advance(*size);
    } else {
      if (id_ == arrow::Type::EXTENSION && !text::IsValidJson(text)) return false;
      text.copy(bytes_.Reserve(std::ssize(text)), text.size());
      bytes_.Advance(std::ssize(text));
    }
    EndValue();
    return true;
  }

  void AppendNull() override {
    nulls_.SetNull(length());
    EndValue();
  }

  size_t AppendPadded(std::span<const std::string_view> texts) override {
    if (id_ != arrow::Type::STRING) return AppendEach(*this, texts);
    int64_t total = 0;
    for (const std::string_view text : texts) total += std::ssize(text);
    int64_t end = bytes_.size();
    char* const base = bytes_.Reserve(total + kPadding) - end;
    int32_t* offsets = offsets_.Reserve<int32_t>(std::ssize(texts));
    for (size_t i = 0; i < texts.size(); ++i) {
      const std::string_view text = texts[i];
      if (text.data() == nullptr) {
        nulls_.SetNull(length() + static_cast<int64_t>(i));
      } else {
        CopyLoosely(text.data(), text.size(), base + end);
      }
      end += std::ssize(text);
      offsets[i] = static_cast<int32_t>(end);
    }
    bytes_.Advance(total);
    offsets_.Advance<int32_t>(std::ssize(texts));
    return texts.size();
  }

  void Truncate(int64_t length) override {
    nulls_.Truncate(length);
    bytes_.Truncate(reinterpret_cast<const uint32_t*>(offsets_.data())[length]);
    offsets_.Truncate(4 * (length + 1));
  }

  int64_t length() const override { return offsets_.size() / 4 - 1; }
  int64_t bytes() const override { return offsets_.size() + bytes_.size(); }

  arrow::Result<std::shared_ptr<arrow::Array>> Finish() override {
    if (bytes_.size() > std::numeric_limits<int32_t>::max()) {
      return arrow::Status::CapacityError("one batch of a column holds more than 2 GiB of text");
    }
    const int64_t count = length();
    ARROW_ASSIGN_OR_RAISE(auto offsets, offsets_.Finish());
    ARROW_ASSIGN_OR_RAISE(auto bytes, bytes_.Finish());
    EndValue();
    return Assemble(type_, count, nulls_, {std::move(offsets), std::move(bytes)});
  }

 private:
  void EndValue() { offsets_.Append(static_cast<int32_t>(bytes_.size())); }

  const Type type_;
  const arrow::Type::type id_;
  text::NullMask nulls_;
  text::GrowingBuffer offsets_;
  text::GrowingBuffer bytes_;
};

template <typename Reader>
Parser With(const Type& type, Reader reader) {
  return std::make_unique<ParserOf<Reader>>(type, reader);
}

template <typename Decimal>
Parser Decimals(const Type& type, bool guessable) {
  const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
  return With(type, text::DecimalReader<Decimal>(guessable, decimal.precision(), decimal.scale()));
}

Parser Timestamps(const Type& type, bool guessable) {
  const auto& timestamp = static_cast<const arrow::TimestampType&>(*type);
  return With(type,
              text::TimestampReader{guessable, timestamp.unit(), !timestamp.timezone().empty()});
}

template <typename TypeWithUnit>
arrow::TimeUnit::type UnitOf(const Type& type) {
  return static_cast<const TypeWithUnit&>(*type).unit();
}

}  // namespace

arrow::Result<Parser> ColumnParser::Make(const Type& type, Forms forms) {
  const bool guessable = forms == Forms::kGuessable;
  // clang-format off
  switch (type->id()) {
    case arrow::Type::NA: return With(type, text::NullReader{});
    case arrow::Type::BOOL: return With(type, text::BooleanReader{guessable});
    case arrow::Type::INT8: return With(type, text::IntegerReader<int8_t>{guessable});
    case arrow::Type::INT16: return With(type, text::IntegerReader<int16_t>{guessable});
    case arrow::Type::INT32: return With(type, text::IntegerReader<int32_t>{guessable});
    case arrow::Type::INT64: return With(type, text::IntegerReader<int64_t>{guessable});
    case arrow::Type::UINT8: return With(type, text::IntegerReader<uint8_t>{guessable});
    case arrow::Type::UINT16: return With(type, text::IntegerReader<uint16_t>{guessable});
    case arrow::Type::UINT32: return With(type, text::IntegerReader<uint32_t>{guessable});
    case arrow::Type::UINT64: return With(type, text::IntegerReader<uint64_t>{guessable});
    case arrow::Type::FLOAT: return With(type, text::FloatReader<float>{guessable});
    case arrow::Type::DOUBLE: return With(type, text::FloatReader<double>{guessable});
    case arrow::Type::DECIMAL128: return Decimals<arrow::Decimal128>(type, guessable);
    case arrow::Type::DECIMAL256: return Decimals<arrow::Decimal256>(type, guessable);
    case arrow::Type::DATE32: return With(type, text::DateReader{guessable});
    case arrow::Type::TIME32:
      return With(type, text::TimeReader<int32_t>{guessable, UnitOf<arrow::TimeType>(type)});
    case arrow::Type::TIME64:
      return With(type, text::TimeReader<int64_t>{guessable, UnitOf<arrow::TimeType>(type)});
    case arrow::Type::TIMESTAMP: return Timestamps(type, guessable);
    case arrow::Type::DURATION:
      return With(type, text::DurationReader{UnitOf<arrow::DurationType>(type)});
    case arrow::Type::INTERVAL_MONTHS: return With(type, text::MonthsReader{});
    case arrow::Type::INTERVAL_DAY_TIME: return With(type, text::DayTimeReader{});
    case arrow::Type::INTERVAL_MONTH_DAY_NANO: return With(type, text::IntervalReader{});
    case arrow::Type::STRING:
    case arrow::Type::BINARY: return std::make_unique<BytesParser>(type);
    case arrow::Type::FIXED_SIZE_BINARY: return std::make_unique<FixedBinaryParser>(type);
    default: break;
  }
  // clang-format on
  if (type->id() == arrow::Type::EXTENSION) {
    const std::string name = static_cast<const arrow::ExtensionType&>(*type).extension_name();
    if (name == "arrow.uuid") return With(type, text::UuidReader{});
    if (name == "arrow.json") return std::make_unique<BytesParser>(type);
  }
  return arrow::Status::NotImplemented("text cannot be read as ", type->ToString());
}

}  // namespace bowshot
