#include "core/text/column_printer.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/util/bit_util.h>

#include "core/text/print.h"

namespace bowshot {
namespace {

using Notation = ColumnPrinter::Notation;
using Printer = std::unique_ptr<ColumnPrinter>;

class Validity {
 public:
  explicit Validity(const arrow::Array& values)
      : bits_(values.null_count() == 0 ? nullptr : values.null_bitmap_data()),
        offset_(values.offset()) {}

  bool operator[](int64_t row) const {
    return bits_ == nullptr || arrow::bit_util::GetBit(bits_, offset_ + row);
  }

 private:
  const uint8_t* bits_;
  int64_t offset_;
};

// Adds NULLs to `print(row, TextBuffer&)`.
template <typename Function>
class AppendingPrinter final : public ColumnPrinter {
 public:
  AppendingPrinter(const arrow::Array& values, bool json, Function print)
      : valid_(values), null_(json ? "null" : ""), print_(std::move(print)) {}

  void Print(int64_t row, TextBuffer& out) const override {
    valid_[row] ? print_(row, out) : out.Append(null_);
  }

 private:
  const Validity valid_;
  const std::string_view null_;
  const Function print_;
};

// Adds NULLs to `print(row, char*)`, which stays within `room` bytes and returns its end.
template <typename Function>
class BoundedPrinter final : public ColumnPrinter {
 public:
  BoundedPrinter(const arrow::Array& values, bool json, size_t room, Function print)
      : cell_{Validity(values), json, print}, room_(room) {}

  void Print(int64_t row, TextBuffer& out) const override {
    out.Commit(cell_.Print(row, out.Reserve(room_)));
  }

  size_t room() const override { return room_; }

  void PrintEach(int64_t row, std::span<char*> cursors, char after) const override {
    const Cell cell = cell_;  // A copy, which no store can alias.
    for (char*& cursor : cursors) {
      char* const end = cell.Print(row++, cursor);
      *end = after;
      cursor = end + 1;
    }
  }

 private:
  struct Cell {
    [[gnu::always_inline]] char* Print(int64_t row, char* out) const {
      if (valid[row]) return print(row, out);
      return json ? std::copy_n("null", 4, out) : out;
    }

    Validity valid;
    bool json;
    Function print;
  };

  const Cell cell_;
  const size_t room_;
};

// Makes the printer of one array.
class Factory {
 public:
  Factory(const arrow::Array& values, Notation notation)
      : values_(values), notation_(notation), json_(notation == Notation::kJson) {}

  arrow::Result<Printer> Make() const;

 private:
  template <typename Function>
  Printer From(Function print) const {
    return std::make_unique<AppendingPrinter<Function>>(values_, json_, std::move(print));
  }

  template <typename Function>
  Printer Bounded(size_t room, Function print) const {
    return std::make_unique<BoundedPrinter<Function>>(values_, json_, room, print);
  }

  // From `print(value, char*)`, a function like those of print.h.
  template <typename Value, typename Function>
  Printer Bare(Function print, size_t room = text::kMaxPrinted) const {
    return Bounded(room, [print, data = values_.data()->GetValues<Value>(1)](
                             int64_t row, char* out) { return print(data[row], out); });
  }

  // The same, for a value that is a string in JSON.
  template <typename Value, typename Function>
  Printer Quoted(Function print) const {
    return Bare<Value>([print, json = json_](const Value& value, char* out) {
      *out = '"';
      out = print(value, out + json);
      *out = '"';
      return out + json;
    });
  }

  template <typename Value>
  Printer Integers() const {
    return Bare<Value>([](Value value, char* out) {
      return std::is_signed_v<Value> ? text::PrintInt64(value, out) : text::PrintUInt64(value, out);
    });
  }

  template <typename Value>
  Printer Floats() const {
    return Bare<Value>([json = json_](Value value, char* out) {
      const bool quoted = json && !std::isfinite(value);
      *out = '"';
      out = text::PrintFloat(value, out + quoted);
      *out = '"';
      return out + quoted;
    });
  }

  template <typename Value>
  Printer Decimals() const {
    const int scale = TypeAs<arrow::DecimalType>().scale();
    return Bare<Value>(
        [scale](const Value& value, char* out) { return text::PrintDecimal(value, scale, out); },
        text::kMaxPrinted + std::abs(scale));
  }

  template <typename Value>
  Printer Clocks(arrow::TimeUnit::type unit) const {
    return Quoted<Value>(
        [unit](Value value, char* out) { return text::PrintClock(value, unit, out); });
  }

  template <typename ArrayType>
  Printer Binaries() const {
    return From([values = Copy<ArrayType>(), json = json_](int64_t row, TextBuffer& out) {
      const std::string_view bytes = values->GetView(row);
      out.Append(json ? R"("\\x)" : R"(\x)");
      out.Commit(text::PrintHex(bytes, out.Reserve(2 * bytes.size())));
      if (json) out.Append('"');
    });
  }

  Printer Nulls() const;
  Printer Booleans() const;
  Printer Timestamps() const;
  Printer Intervals() const;
  Printer Strings(bool are_json) const;
  arrow::Result<Printer> Extensions() const;
  arrow::Result<Printer> Lists() const;
  arrow::Result<Printer> Maps() const;
  arrow::Result<Printer> Structs() const;

  template <typename Type>
  const Type& TypeAs() const {
    return static_cast<const Type&>(*values_.type());
  }

  // The array object itself may be a temporary; only its buffers stay.
  template <typename ArrayType>
  std::shared_ptr<ArrayType> Copy() const {
    return std::make_shared<ArrayType>(values_.data());
  }

  const arrow::Array& values_;
  const Notation notation_;
  const bool json_;
};

Printer Factory::Nulls() const {
  return From([json = json_](int64_t, TextBuffer& out) { out.Append(json ? "null" : ""); });
}

Printer Factory::Booleans() const {
  const uint8_t* const bits = values_.data()->GetValues<uint8_t>(1, 0);
  return Bounded(text::kMaxPrinted, [bits, offset = values_.offset()](int64_t row, char* out) {
    return text::PrintBoolean(arrow::bit_util::GetBit(bits, offset + row), out);
  });
}

Printer Factory::Timestamps() const {
  const auto& type = TypeAs<arrow::TimestampType>();
  const std::array<char, 8> utc = json_ ? std::array<char, 8>{"Z"} : std::array<char, 8>{"+00:00"};
  const size_t zone = type.timezone().empty() ? 0 : std::strlen(utc.data());
  return Quoted<int64_t>(
      [unit = type.unit(), separator = json_ ? 'T' : ' ', utc, zone](int64_t value, char* out) {
        out = text::PrintTimestamp(value, unit, separator, out);
        std::memcpy(out, utc.data(), utc.size());
        return out + zone;
      });
}

Printer Factory::Intervals() const {
  using DayTime = arrow::DayTimeIntervalType::DayMilliseconds;
  switch (values_.type_id()) {
    case arrow::Type::INTERVAL_MONTHS:
      return Quoted<int32_t>(
          [](int32_t months, char* out) { return text::PrintInterval({months, 0, 0}, out); });
    case arrow::Type::INTERVAL_DAY_TIME:
      return Quoted<DayTime>([](DayTime value, char* out) {
        return text::PrintInterval({0, value.days, value.milliseconds * int64_t{1'000'000}}, out);
      });
    default:
      return Quoted<arrow::MonthDayNanoIntervalType::MonthDayNanos>(text::PrintInterval);
  }
}

Printer Factory::Strings(bool are_json) const {
  auto values = Copy<arrow::StringArray>();
  if (!json_) {
    return From([values](int64_t row, TextBuffer& out) { out.Append(values->GetView(row)); });
  }
  if (!are_json) {
    return From(
        [values](int64_t row, TextBuffer& out) { PrintJsonString(values->GetView(row), out); });
  }
  return From([values](int64_t row, TextBuffer& out) {
    // In JSON, a line break can only be white space.
    const std::string_view value = values->GetView(row);
    const auto is_break = [](char c) { return c == '\n' || c == '\r'; };
    out.Commit(std::ranges::replace_copy_if(value, out.Reserve(value.size()), is_break, ' ').out);
  });
}

arrow::Result<Printer> Factory::Extensions() const {
  const std::string name = TypeAs<arrow::ExtensionType>().extension_name();
  const Factory storage(*static_cast<const arrow::ExtensionArray&>(values_).storage(), notation_);
  if (name == "arrow.json" && storage.values_.type_id() == arrow::Type::STRING) {
    return storage.Strings(/*are_json=*/true);
  }
  if (name != "arrow.uuid") return storage.Make();
  return storage.Quoted<std::array<char, 16>>([](const std::array<char, 16>& bytes, char* out) {
    return text::PrintUuid({bytes.data(), bytes.size()}, out);
  });
}

arrow::Result<Printer> Factory::Lists() const {
  auto lists = Copy<arrow::ListArray>();
  ARROW_ASSIGN_OR_RAISE(Printer items, ColumnPrinter::Make(*lists->values(), Notation::kJson));
  return From([lists, items = std::move(items)](int64_t row, TextBuffer& out) {
    out.Append('[');
    for (int64_t i = lists->value_offset(row); i < lists->value_offset(row + 1); ++i) {
      if (i != lists->value_offset(row)) out.Append(',');
      items->Print(i, out);
    }
    out.Append(']');
  });
}

arrow::Result<Printer> Factory::Maps() const {
  auto maps = Copy<arrow::MapArray>();
  const auto& entries = static_cast<const arrow::StructArray&>(*maps->values());
  ARROW_ASSIGN_OR_RAISE(Printer keys, ColumnPrinter::Make(*entries.field(0), Notation::kText));
  ARROW_ASSIGN_OR_RAISE(Printer items, ColumnPrinter::Make(*entries.field(1), Notation::kJson));
  return From(
      [maps, keys = std::move(keys), items = std::move(items)](int64_t row, TextBuffer& out) {
        TextBuffer key;
        out.Append('{');
        for (int64_t i = maps->value_offset(row); i < maps->value_offset(row + 1); ++i) {
          if (i != maps->value_offset(row)) out.Append(',');
          key.clear();
          keys->Print(i, key);
          PrintJsonString(key.view(), out);
          out.Append(':');
          items->Print(i, out);
        }
        out.Append('}');
      });
}

arrow::Result<Printer> Factory::Structs() const {
  const auto& structs = static_cast<const arrow::StructArray&>(values_);
  std::vector<std::pair<std::string, Printer>> members;
  for (int i = 0; i < structs.num_fields(); ++i) {
    TextBuffer lead;
    if (i != 0) lead.Append(',');
    PrintJsonString(structs.type()->field(i)->name(), lead);
    lead.Append(':');
    ARROW_ASSIGN_OR_RAISE(Printer member, ColumnPrinter::Make(*structs.field(i), Notation::kJson));
    members.emplace_back(lead.view(), std::move(member));
  }
  return From([members = std::move(members)](int64_t row, TextBuffer& out) {
    out.Append('{');
    for (const auto& [lead, member] : members) {
      out.Append(lead);
      member->Print(row, out);
    }
    out.Append('}');
  });
}

arrow::Result<Printer> Factory::Make() const {
  // clang-format off
  switch (values_.type_id()) {
    case arrow::Type::NA: return Nulls();
    case arrow::Type::BOOL: return Booleans();
    case arrow::Type::INT8: return Integers<int8_t>();
    case arrow::Type::INT16: return Integers<int16_t>();
    case arrow::Type::INT32: return Integers<int32_t>();
    case arrow::Type::INT64: return Integers<int64_t>();
    case arrow::Type::UINT8: return Integers<uint8_t>();
    case arrow::Type::UINT16: return Integers<uint16_t>();
    case arrow::Type::UINT32: return Integers<uint32_t>();
    case arrow::Type::UINT64: return Integers<uint64_t>();
    case arrow::Type::FLOAT: return Floats<float>();
    case arrow::Type::DOUBLE: return Floats<double>();
    case arrow::Type::DECIMAL128: return Decimals<arrow::Decimal128>();
    case arrow::Type::DECIMAL256: return Decimals<arrow::Decimal256>();
    case arrow::Type::DATE32:
      return Quoted<int32_t>([](int32_t days, char* out) { return text::PrintDate(days, out); });
    case arrow::Type::TIME32: return Clocks<int32_t>(TypeAs<arrow::TimeType>().unit());
    case arrow::Type::TIME64: return Clocks<int64_t>(TypeAs<arrow::TimeType>().unit());
    case arrow::Type::DURATION: return Clocks<int64_t>(TypeAs<arrow::DurationType>().unit());
    case arrow::Type::TIMESTAMP: return Timestamps();
    case arrow::Type::INTERVAL_MONTHS:
    case arrow::Type::INTERVAL_DAY_TIME:
    case arrow::Type::INTERVAL_MONTH_DAY_NANO: return Intervals();
    case arrow::Type::STRING: return Strings(/*are_json=*/false);
    case arrow::Type::BINARY: return Binaries<arrow::BinaryArray>();
    case arrow::Type::FIXED_SIZE_BINARY: return Binaries<arrow::FixedSizeBinaryArray>();
    case arrow::Type::EXTENSION: return Extensions();
    case arrow::Type::LIST: return Lists();
    case arrow::Type::MAP: return Maps();
    case arrow::Type::STRUCT: return Structs();
    default:
      return arrow::Status::NotImplemented(values_.type()->ToString(), " has no form as text");
  }
  // clang-format on
}

bool NeedsEscape(char c) { return static_cast<unsigned char>(c) < 0x20 || c == '"' || c == '\\'; }

// Looks at eight bytes at once: subtracting borrows into the top bit of each that is too small.
bool AnyNeedsEscape(const char* bytes) {
  constexpr uint64_t kEach = 0x0101'0101'0101'0101;
  uint64_t word;
  std::memcpy(&word, bytes, sizeof word);
  const uint64_t borrows =
      (word - kEach * 0x20) | ((word ^ kEach * '"') - kEach) | ((word ^ kEach * '\\') - kEach);
  return (borrows & ~word & kEach * 0x80) != 0;
}

void PrintEscape(char c, TextBuffer& out) {
  const size_t known = std::string_view("\"\\\n\r\t").find(c);
  out.Append('\\');
  if (known != std::string_view::npos) return out.Append("\"\\nrt"[known]);
  out.Append("u00");
  out.Commit(text::PrintHex({&c, 1}, out.Reserve(2)));
}

}  // namespace

arrow::Result<Printer> ColumnPrinter::Make(const arrow::Array& values, Notation notation) {
  return Factory(values, notation).Make();
}

void PrintJsonString(std::string_view text, TextBuffer& out) {
  out.Append('"');
  while (true) {
    size_t clean = 0;
    while (clean + 8 <= text.size() && !AnyNeedsEscape(text.data() + clean)) clean += 8;
    while (clean < text.size() && !NeedsEscape(text[clean])) ++clean;
    out.Append(text.substr(0, clean));
    if (clean == text.size()) break;
    PrintEscape(text[clean], out);
    text.remove_prefix(clean + 1);
  }
  out.Append('"');
}

}  // namespace bowshot
