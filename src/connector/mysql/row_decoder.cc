#include "connector/mysql/row_decoder.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>

#include "core/cast.h"
#include "core/error.h"
#include "core/text/calendar.h"
#include "core/text/column_parser.h"
#include "core/text/cursor.h"
#include "core/text/validate.h"
#include "core/types.h"

namespace bowshot::mysql {
namespace {

constexpr uint8_t kNullMarker = 0xFB;
// A binary row begins with a zero byte and a bitmap of NULLs whose first two bits are unused.
constexpr size_t kFirstNullBit = 8 + 2;

arrow::Status Malformed() { return arrow::Status::IOError("the server sent a malformed row"); }

uint64_t LittleEndian(std::string_view bytes, size_t at, size_t count) {
  uint64_t value = 0;
  if (at + count <= bytes.size()) std::memcpy(&value, bytes.data() + at, count);
  return value;
}

// Takes a value that follows its length. Returns false if the packet is too short.
inline bool TakeSized(std::string_view& packet, std::string_view& value) {
  if (packet.empty()) return false;
  uint64_t size = static_cast<uint8_t>(packet[0]);
  size_t head = 1;
  if (size >= kNullMarker) [[unlikely]] {
    head += size == 0xFC ? 2 : size == 0xFD ? 3 : 8;
    if (packet.size() < head) return false;
    size = LittleEndian(packet, 1, head - 1);
  }
  if (packet.size() - head < size) return false;
  value = {packet.data() + head, size};
  packet.remove_prefix(head + size);
  return true;
}

// Each case copies a constant size, which compiles to one move.
inline void AppendFixed(const char* value, int width, text::GrowingBuffer& values) {
  char* out = values.Reserve(8);
  if (width == 8) {
    std::memcpy(out, value, 8);
  } else if (width == 4) {
    std::memcpy(out, value, 4);
  } else if (width == 2) {
    std::memcpy(out, value, 2);
  } else {
    *out = *value;
  }
  values.Advance(width);
}

// `readable` bytes begin at the value. Most values are short, and moved without a call.
inline void AppendBytes(std::string_view value, size_t readable, text::GrowingBuffer& bytes) {
  constexpr size_t kShort = 32;
  char* out = bytes.Reserve(std::ssize(value) + kShort);
  if (value.size() <= kShort && readable >= kShort) {
    std::memcpy(out, value.data(), kShort);
  } else {
    std::memcpy(out, value.data(), value.size());
  }
  bytes.Advance(std::ssize(value));
}

// Takes the commonest DATE of the binary protocol, and leaves any other to Moment.
inline bool AppendPlainDate(std::string_view value, text::GrowingBuffer& days) {
  if (value.size() != 4) return false;
  const text::CivilDate date{static_cast<int64_t>(LittleEndian(value, 0, 2)),
                             static_cast<uint8_t>(value[2]), static_cast<uint8_t>(value[3])};
  if (date.month - 1 >= 12 || date.day - 1 >= text::DaysInMonth(1, date.month)) return false;
  days.Append(static_cast<int32_t>(text::DaysOf(date)));
  return true;
}

// Returns null if a text is not of the type. The texts' buffer has ColumnParser's padding.
arrow::Result<std::shared_ptr<arrow::Array>> ParsePadded(
    const arrow::StringArray& texts, const std::shared_ptr<arrow::DataType>& type) {
  std::vector<std::string_view> views(texts.length());
  const bool has_nulls = texts.null_count() > 0;
  for (int64_t row = 0; row < texts.length(); ++row) {
    if (!has_nulls || texts.IsValid(row)) views[row] = texts.GetView(row);
  }
  ARROW_ASSIGN_OR_RAISE(const auto parser, ColumnParser::Make(type));
  if (parser->AppendPadded(views) < views.size()) return nullptr;
  return parser->Finish();
}

// A DATE, DATETIME or TIME in its parts.
struct Moment {
  // The server leaves out trailing parts that are zero.
  static Moment OfBinaryDate(std::string_view bytes) {
    const auto part = [&](size_t at, size_t count) -> int64_t {
      return static_cast<int64_t>(LittleEndian(bytes, at, count));
    };
    return {false,      part(0, 2), part(2, 1), part(3, 1),
            part(4, 1), part(5, 1), part(6, 1), part(7, 4)};
  }

  static Moment OfBinaryTime(std::string_view bytes) {
    const auto part = [&](size_t at, size_t count) -> int64_t {
      return static_cast<int64_t>(LittleEndian(bytes, at, count));
    };
    const int64_t hours = part(1, 2) * 24 + part(5, 1);
    return {part(0, 1) != 0, 0, 0, 0, hours, part(6, 1), part(7, 1), part(8, 4)};
  }

  static std::optional<Moment> OfText(std::string_view text, bool has_date) {
    text::Cursor in(text);
    Moment m;
    m.negative = in.Take('-');
    if (has_date && !(in.TakeNumber(4, 4, m.year) && in.Take('-') && in.TakeNumber(2, 2, m.month) &&
                      in.Take('-') && in.TakeNumber(2, 2, m.day))) {
      return std::nullopt;
    }
    if ((!has_date || in.Take(' ')) &&
        !(in.TakeNumber(2, 3, m.hour) && in.Take(':') && in.TakeNumber(2, 2, m.minute) &&
          in.Take(':') && in.TakeNumber(2, 2, m.second))) {
      return std::nullopt;
    }
    if (in.Take('.')) {
      size_t digits = in.rest().size();
      in.TakeNumber(1, 6, m.micros);
      for (; digits < 6; ++digits) m.micros *= 10;
    }
    return in.done() ? std::optional(m) : std::nullopt;
  }

  int64_t ClockMicros() const {
    const int64_t total = ((hour * 60 + minute) * 60 + second) * 1'000'000 + micros;
    return negative ? -total : total;
  }
  bool IsZero() const { return year == 0 && month == 0 && day == 0 && ClockMicros() == 0; }
  bool IsInCalendar() const {
    return month >= 1 && month <= 12 && day >= 1 && day <= text::DaysInMonth(year, month);
  }
  int64_t Days() const {
    return text::DaysOf({year, static_cast<unsigned>(month), static_cast<unsigned>(day)});
  }
  std::string DateText() const {
    char text[64];
    std::snprintf(text, sizeof text, "%04d-%02d-%02d", static_cast<int>(year),
                  static_cast<int>(month), static_cast<int>(day));
    return text;
  }

  bool negative = false;
  int64_t year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0, micros = 0;
};

// MySQL's utf8mb4 takes surrogates, which UTF-8 does not.
arrow::Status CheckUtf8(const arrow::StringArray& texts, const std::string& column) {
  const auto at = text::FindInvalidUtf8(std::string_view(*texts.value_data()));
  if (!at) return arrow::Status::OK();
  const int32_t* offsets = texts.raw_value_offsets();
  const int64_t row = std::upper_bound(offsets, offsets + texts.length(), *at) - offsets - 1;
  const std::string_view before = texts.GetView(row).substr(0, *at - offsets[row]);
  return Refusal(column, "'" + std::string(before) + "...'", "is not valid UTF-8",
                 "Read the column as binary with --columns");
}

}  // namespace

RowDecoder::RowDecoder(const std::vector<ResultColumn>& columns, Protocol protocol,
                       InvalidDates policy)
    : protocol_(protocol), policy_(policy) {
  arrow::FieldVector fields;
  for (const ResultColumn& described : columns) {
    const ColumnType& type = described.type;
    const auto [store, width] = [&]() -> std::pair<Store, int> {
      if (type.width > 0 && protocol == Protocol::kBinary) return {Store::kFixed, type.width};
      if (type.family == Family::kBit) return {Store::kBits, 8};
      if (type.family == Family::kDate) return {Store::kDate, 4};
      if (type.family == Family::kDateTime) return {Store::kDateTime, 8};
      if (type.family == Family::kTime) return {Store::kTime, 8};
      return {Store::kBytes, 4};
    }();
    Column& column = columns_.emplace_back(Column{described, store, width});
    if (store == Store::kBytes) column.values.Append<int32_t>(0);
    fields.push_back(arrow::field(described.name, type.ReadAs()));
    fixed_row_bytes_ += std::max(fields.back()->type()->byte_width(), width);
  }
  schema_ = arrow::schema(std::move(fields));
}

arrow::Status RowDecoder::Append(std::string_view packet) {
  packet_bytes_ += std::ssize(packet);
  const bool binary = protocol_ == Protocol::kBinary;
  const char* const bitmap = packet.data();
  const size_t head = binary ? (kFirstNullBit + columns_.size() + 7) / 8 : 0;
  if (packet.size() < head) return Malformed();
  packet.remove_prefix(head);

  size_t bit = kFirstNullBit;
  for (Column& column : columns_) {
    const bool is_null = binary ? (bitmap[bit / 8] >> bit % 8 & 1) != 0
                                : packet.starts_with(static_cast<char>(kNullMarker));
    ++bit;
    std::string_view value;
    if (is_null) {
      packet.remove_prefix(binary ? 0 : 1);
      AppendNull(column);
    } else if (column.store == Store::kFixed) {
      if (std::ssize(packet) < column.width) return Malformed();
      AppendFixed(&packet.front(), column.width, column.values);
      packet.remove_prefix(column.width);
    } else if (!TakeSized(packet, value)) {
      return Malformed();
    } else if (column.store == Store::kBytes) {
      AppendBytes(value, value.size() + packet.size(), column.bytes);
      column.values.Append(static_cast<int32_t>(column.bytes.size()));
    } else if (column.store == Store::kBits) {
      if (value.size() > 8) return Malformed();
      uint64_t bits = 0;
      for (const unsigned char byte : value) bits = bits << 8 | byte;
      column.values.Append(bits);
    } else if (!(binary && column.store == Store::kDate && AppendPlainDate(value, column.values))) {
      ARROW_RETURN_NOT_OK(AppendMoment(column, value));
    }
  }
  ++rows_;
  return packet.empty() ? arrow::Status::OK() : Malformed();
}

void RowDecoder::AppendNull(Column& column) const {
  column.nulls.SetNull(rows_);
  const int64_t filler = column.bytes.size();  // Repeats the offset, and is zero for other stores.
  AppendFixed(reinterpret_cast<const char*>(&filler), column.width, column.values);
}

arrow::Status RowDecoder::AppendMoment(Column& column, std::string_view value) {
  const bool has_date = column.store != Store::kTime;
  const std::optional<Moment> moment = protocol_ == Protocol::kText
                                           ? Moment::OfText(value, has_date)
                                       : has_date ? Moment::OfBinaryDate(value)
                                                  : Moment::OfBinaryTime(value);
  if (!moment) return Malformed();
  if (!has_date) {
    column.values.Append(moment->ClockMicros());
  } else if (!moment->IsInCalendar()) {
    if (!moment->IsZero() && policy_ == InvalidDates::kRefuse) {
      return Refusal(column.described.name, moment->DateText(), "is not a date",
                     "Pass --invalid-dates null, or read the column as text with --columns");
    }
    ++nulled_dates_;
    AppendNull(column);
  } else if (column.store == Store::kDate) {
    column.values.Append(static_cast<int32_t>(moment->Days()));
  } else {
    column.values.Append(moment->Days() * text::kSecondsPerDay * 1'000'000 + moment->ClockMicros());
  }
  return arrow::Status::OK();
}

arrow::Result<std::shared_ptr<arrow::Array>> RowDecoder::FinishColumn(Column& column) const {
  const auto& [name, type] = column.described;
  const std::shared_ptr<arrow::DataType> wanted = type.ReadAs();
  const int64_t null_count = column.nulls.count();
  arrow::BufferVector buffers(column.store == Store::kBytes ? 3 : 2);
  ARROW_ASSIGN_OR_RAISE(buffers[0], column.nulls.Finish(rows_));
  ARROW_ASSIGN_OR_RAISE(buffers[1], column.values.Finish());
  std::shared_ptr<arrow::DataType> stored = column.store == Store::kBits ? arrow::uint64() : wanted;
  if (column.store == Store::kBytes) {
    if (type.family == Family::kDecimal)
      column.bytes.Append(std::array<char, ColumnParser::kPadding>{});
    ARROW_ASSIGN_OR_RAISE(buffers[2], column.bytes.Finish());
    column.values.Append<int32_t>(0);
    stored = type.family == Family::kBytes ? arrow::binary() : arrow::utf8();
  }
  const auto values =
      arrow::MakeArray(arrow::ArrayData::Make(stored, rows_, std::move(buffers), null_count));
  if (type.family == Family::kText || type.family == Family::kJson) {
    ARROW_RETURN_NOT_OK(CheckUtf8(static_cast<const arrow::StringArray&>(*values), name));
  }
  if (type.family == Family::kJson) return arrow::ExtensionType::WrapArray(wanted, values);
  if (type.family == Family::kDecimal) {
    ARROW_ASSIGN_OR_RAISE(auto decimals,
                          ParsePadded(static_cast<const arrow::StringArray&>(*values), wanted));
    if (decimals != nullptr) return decimals;
  }
  return CastExactly(values, wanted, name);
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> RowDecoder::Finish() {
  arrow::ArrayVector arrays;
  for (Column& column : columns_) {
    ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), FinishColumn(column));
  }
  packet_bytes_ = 0;
  return arrow::RecordBatch::Make(schema_, std::exchange(rows_, 0), std::move(arrays));
}

int64_t RowDecoder::TakeNulledDates() { return std::exchange(nulled_dates_, 0); }

}  // namespace bowshot::mysql
