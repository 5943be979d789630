#include "connector/file/write/partitioning.h"

#include <algorithm>
#include <array>
#include <climits>
#include <set>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>

#include "connector/file/hive.h"
#include "connector/file/write/buckets.h"
#include "core/cast.h"
#include "core/error.h"
#include "core/kernels.h"
#include "core/strings.h"
#include "core/text/calendar.h"
#include "core/types.h"

namespace bowshot::files {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;

constexpr size_t kMostKeys = 16;
// In the order of DatePart.
constexpr std::array<std::string_view, 9> kPartNames = {
    "", "year", "month", "day", "hour", "minute", "week", "date", "year_month"};

bool IsTimeOfDay(DatePart part) { return part == DatePart::kHour || part == DatePart::kMinute; }

std::string PartName(DatePart part) { return std::string(kPartNames[static_cast<int>(part)]); }

arrow::Status CheckType(const PartitionKey& key, const arrow::DataType& type) {
  const bool fits = key.part == DatePart::kNone
                        ? !arrow::is_nested(type.id())
                        : type.id() == arrow::Type::TIMESTAMP || type.id() == arrow::Type::NA ||
                              (type.id() == arrow::Type::DATE32 && !IsTimeOfDay(key.part));
  if (fits) return arrow::Status::OK();
  return UsageError("--partition-by: column " + Quote(key.column) + " is " + type.ToString() +
                    (key.part == DatePart::kNone ? ", which cannot name a folder"
                                                 : ", which has no " + PartName(key.part) +
                                                       ". --columns can give it a type"));
}

int64_t FloorDivide(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

// An ISO week begins on Monday, and belongs to the year of its Thursday. 1970 began on a Thursday.
int64_t WeekOf(int64_t day) {
  const int64_t thursday = FloorDivide(day + 3, 7) * 7;
  return (thursday - text::DaysOf({text::DateOf(thursday).year, 1, 1})) / 7 + 1;
}

// A date, or a month as its first day, comes as days since 1970.
int64_t PartOfDay(int64_t day, DatePart part) {
  const text::CivilDate date = text::DateOf(day);
  switch (part) {
    case DatePart::kYear:
      return date.year;
    case DatePart::kMonth:
      return date.month;
    case DatePart::kDay:
      return date.day;
    case DatePart::kWeek:
      return WeekOf(day);
    case DatePart::kYearMonth:
      return day - (date.day - 1);
    default:
      return day;
  }
}

template <typename Array, typename Function>
ArrayPtr MapToIntegers(const arrow::Array& array, Function function) {
  const auto& values = static_cast<const Array&>(array);
  // The validity bits are shared, so the offset is too.
  std::vector<int64_t> mapped(values.offset() + values.length());
  for (int64_t i = 0; i < values.length(); ++i)
    mapped[values.offset() + i] = function(values.Value(i));
  return std::make_shared<arrow::Int64Array>(
      values.length(), arrow::Buffer::FromVector(std::move(mapped)), values.null_bitmap(),
      values.null_count(), values.offset());
}

// Instants are taken in UTC.
ArrayPtr TakeDatePart(const ArrayPtr& values, DatePart part) {
  if (part == DatePart::kNone || values->type_id() == arrow::Type::NA) return values;
  if (values->type_id() == arrow::Type::DATE32) {
    return MapToIntegers<arrow::Date32Array>(*values,
                                             [&](int64_t day) { return PartOfDay(day, part); });
  }
  const auto unit = static_cast<const arrow::TimestampType&>(*values->type()).unit();
  const int64_t per_minute = text::UnitsPerSecond(unit) * 60;
  return MapToIntegers<arrow::TimestampArray>(*values, [&](int64_t instant) {
    constexpr int64_t kMinutesPerDay = 24 * 60;
    const int64_t minutes = FloorDivide(instant, per_minute);
    const int64_t day = FloorDivide(minutes, kMinutesPerDay);
    const int64_t of_day = minutes - day * kMinutesPerDay;
    if (!IsTimeOfDay(part)) return PartOfDay(day, part);
    return part == DatePart::kHour ? of_day / 60 : of_day % 60;
  });
}

// Numbers for rows, equal where the rows' values are, counted up in the order of first appearance.
struct Groups {
  std::shared_ptr<arrow::Int32Array> of_row;
  int64_t count = 0;
};

arrow::Result<Groups> GroupValues(ArrayPtr values) {
  if (values->type_id() == arrow::Type::EXTENSION) {
    values = static_cast<const arrow::ExtensionArray&>(*values).storage();
  } else if (values->type_id() == arrow::Type::NA) {
    ARROW_ASSIGN_OR_RAISE(values, arrow::MakeArrayOfNull(arrow::int8(), values->length()));
  } else if (arrow::is_floating(values->type_id())) {
    // By their bits, which keeps -0.0 from 0.0.
    ARROW_ASSIGN_OR_RAISE(values,
                          values->View(arrow::fixed_size_binary(values->type()->byte_width())));
  }
  const arrow::compute::DictionaryEncodeOptions options(
      arrow::compute::DictionaryEncodeOptions::ENCODE);
  ARROW_ASSIGN_OR_RAISE(const auto result, CallKernel("dictionary_encode", {values}, &options));
  const auto encoded = result.array_as<arrow::DictionaryArray>();
  return Groups{std::static_pointer_cast<arrow::Int32Array>(encoded->indices()),
                encoded->dictionary()->length()};
}

arrow::Result<Groups> GroupPairs(const Groups& a, const Groups& b) {
  std::vector<int64_t> pairs(a.of_row->length());
  for (int64_t i = 0; i < a.of_row->length(); ++i) {
    pairs[i] = a.of_row->Value(i) * b.count + b.of_row->Value(i);
  }
  return GroupValues(std::make_shared<arrow::Int64Array>(
      a.of_row->length(), arrow::Buffer::FromVector(std::move(pairs))));
}

// Returns one row of each group.
ArrayPtr SampleRows(const Groups& groups) {
  std::vector<int32_t> rows(groups.count);
  for (int32_t i = 0; i < groups.of_row->length(); ++i) rows[groups.of_row->Value(i)] = i;
  return std::make_shared<arrow::Int32Array>(groups.count,
                                             arrow::Buffer::FromVector(std::move(rows)));
}

// Adds the folder of each value to the path at its position.
arrow::Status AppendFolders(const PartitionKey& key, ArrayPtr values,
                            std::vector<std::string>& paths) {
  if (key.part == DatePart::kDate || key.part == DatePart::kYearMonth) {
    ARROW_ASSIGN_OR_RAISE(values, CastExactly(values, arrow::int32(), key.column));
    ARROW_ASSIGN_OR_RAISE(values, values->View(arrow::date32()));
  }
  ARROW_ASSIGN_OR_RAISE(values, CastExactly(values, arrow::utf8(), key.column));
  const auto& texts = static_cast<const arrow::StringArray&>(*values);
  for (int64_t i = 0; i < texts.length(); ++i) {
    std::string text = texts.GetString(i);
    if (key.padded && text.size() == 1) text.insert(0, 1, '0');
    if (key.part == DatePart::kYearMonth) text = text.substr(0, text.rfind('-'));
    const std::string folder = PartitionFolder(
        key.name, texts.IsValid(i) ? std::optional<std::string_view>(text) : std::nullopt);
    if (folder.size() > NAME_MAX) {
      return Refusal(key.column, text, "makes a folder name of more than 255 bytes",
                     "Choose another column for --partition-by");
    }
    paths[i].append(paths[i].empty() ? "" : "/").append(folder);
  }
  return arrow::Status::OK();
}

}  // namespace

std::vector<PartitionKey> ParsePartitionKeys(std::span<const std::string> entries, bool padded) {
  std::vector<PartitionKey> keys;
  for (const std::string& entry : entries) {
    PartitionKey& key = keys.emplace_back(entry);
    const size_t open = entry.find('(');
    if (open == 0 || open == std::string::npos || !entry.ends_with(')')) continue;
    const auto part = std::ranges::find(kPartNames, Lower(entry.substr(0, open)));
    const auto inside =
        SplitList(std::string_view(entry).substr(open + 1, entry.size() - open - 2));
    if (part == kPartNames.end() || inside.size() != 1) continue;
    key = {inside[0], static_cast<DatePart>(part - kPartNames.begin()), padded};
  }
  return keys;
}

arrow::Result<std::vector<PartitionKey>> BindPartitionKeys(std::vector<PartitionKey> keys,
                                                           const arrow::Schema& schema) {
  if (keys.size() > kMostKeys) return UsageError("--partition-by takes at most 16 columns");
  std::set<std::string> names;
  for (PartitionKey& key : keys) {
    ARROW_ASSIGN_OR_RAISE(key.index, RequireColumn(schema.fields(), key.column, "--partition-by"));
    key.name = key.column = schema.field(key.index)->name();
    ARROW_RETURN_NOT_OK(CheckType(key, *PlainType(schema.field(key.index)->type())));
    const bool whole = key.part == DatePart::kNone;
    if (!whole) key.name += "_" + PartName(key.part);
    if (key.name.empty() || !names.insert(key.name).second ||
        schema.GetAllFieldIndices(key.name).size() != (whole ? 1 : 0)) {
      return UsageError("--partition-by: the name " + Quote(key.name) +
                        " would not stand for one column alone");
    }
  }
  return keys;
}

arrow::Result<std::shared_ptr<arrow::Int32Array>> PartitionIndex::Assign(
    const arrow::RecordBatchVector& batches) {
  arrow::ArrayVector values;
  Groups groups;
  for (const PartitionKey& key : keys_) {
    arrow::ArrayVector pieces;
    for (const auto& batch : batches) pieces.push_back(batch->column(key.index));
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr column, JoinArrays(pieces));
    ARROW_ASSIGN_OR_RAISE(const Groups own,
                          GroupValues(values.emplace_back(TakeDatePart(column, key.part))));
    ARROW_ASSIGN_OR_RAISE(groups, groups.of_row ? GroupPairs(groups, own) : own);
  }

  const ArrayPtr samples = SampleRows(groups);
  std::vector<std::string> folders(groups.count);
  for (size_t i = 0; i < keys_.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const auto taken, CallKernel("take", {values[i], samples}));
    ARROW_RETURN_NOT_OK(AppendFolders(keys_[i], taken.make_array(), folders));
  }
  ARROW_ASSIGN_OR_RAISE(const std::vector<int32_t> numbers, Register(std::move(folders)));

  const int64_t rows = groups.of_row->length();
  std::vector<int32_t> of_row(rows);
  for (int64_t i = 0; i < rows; ++i) of_row[i] = numbers[groups.of_row->Value(i)];
  return std::make_shared<arrow::Int32Array>(rows, arrow::Buffer::FromVector(std::move(of_row)));
}

arrow::Result<std::vector<int32_t>> PartitionIndex::Register(std::vector<std::string> folders) {
  std::vector<int32_t> numbers;
  numbers.reserve(folders.size());
  const std::lock_guard lock(mutex_);
  for (std::string& path : folders) {
    auto known = numbers_.find(path);
    if (known == numbers_.end()) {
      if (folders_.size() == kMostPartitions) {
        return arrow::Status::Invalid(
            "--partition-by makes more than 100,000 partitions. Choose a column with fewer values, "
            "or a part of a date, such as year_month(COLUMN)");
      }
      known = numbers_.emplace(folders_.emplace_back(std::move(path)), numbers_.size()).first;
    }
    numbers.push_back(known->second);
  }
  return numbers;
}

int32_t PartitionIndex::size() const {
  const std::lock_guard lock(mutex_);
  return static_cast<int32_t>(folders_.size());
}

std::string PartitionIndex::Folders(int32_t partition) const {
  const std::lock_guard lock(mutex_);
  return folders_[partition];
}

}  // namespace bowshot::files
