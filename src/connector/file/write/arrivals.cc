#include "connector/file/write/arrivals.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/compute/api_scalar.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "core/cast.h"
#include "core/error.h"
#include "core/kernels.h"
#include "core/strings.h"
#include "core/text/convert.h"
#include "core/types.h"
#include "core/xxh.h"

namespace bowshot::files {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;
using ScalarPtr = std::shared_ptr<arrow::Scalar>;

constexpr size_t kMostRowsRemembered = 10'000'000;

// A guessed type may widen from one load to the next, and 2.5 must then still be 2.50.
std::string_view WithoutTrailingZeros(std::string_view number) {
  if (number.find('.') == std::string_view::npos ||
      number.find_first_of("eE") != std::string_view::npos) {
    return number;
  }
  number = number.substr(0, number.find_last_not_of('0') + 1);
  return number.substr(0, number.size() - (number.ends_with('.') ? 1 : 0));
}

// A row's hash is the sum over its values that are not NULL, each hashed as text with its column's
// name. The state file holds these: to change them takes a new version of it.
arrow::Result<std::vector<RowHash>> HashRows(const arrow::RecordBatch& batch,
                                             const std::vector<std::string>& columns) {
  std::vector<RowHash> hashes(batch.num_rows());
  for (int i = 0; i < batch.num_columns() && !hashes.empty(); ++i) {
    const std::string& name = batch.column_name(i);
    if (!std::ranges::binary_search(columns, name)) continue;
    const auto type = PlainType(batch.column(i)->type());
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr plain, CastExactly(batch.column(i), type, name));
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr formatted, FormatValues(*plain));
    const auto& texts = static_cast<const arrow::StringArray&>(*formatted);
    const bool number = arrow::is_decimal(type->id()) || arrow::is_floating(type->id());
    const uint64_t seed = XXH3_64bits(name.data(), name.size());
    for (int64_t row = 0; row < texts.length(); ++row) {
      if (texts.IsNull(row)) continue;
      const auto text = number ? WithoutTrailingZeros(texts.GetView(row)) : texts.GetView(row);
      const XXH128_hash_t hash = XXH3_128bits_withSeed(text.data(), text.size(), seed);
      hashes[row].low += hash.low64;
      hashes[row].high += hash.high64;
    }
  }
  return hashes;
}

// Hashes the rows for which `mask` is true.
arrow::Result<std::vector<RowHash>> HashRows(const BatchPtr& batch, const arrow::Datum& mask,
                                             const std::vector<std::string>& columns) {
  if (mask.array_as<arrow::BooleanArray>()->true_count() == 0) return std::vector<RowHash>();
  ARROW_ASSIGN_OR_RAISE(const auto rows, CallKernel("filter", {batch, mask}));
  return HashRows(*rows.record_batch(), columns);
}

// NaN has no place in an order either.
arrow::Result<arrow::Datum> WithoutKey(const ArrayPtr& keys) {
  const arrow::compute::NullOptions options(/*nan_is_null=*/true);
  return CallKernel("is_null", {keys}, &options);
}

arrow::Result<bool> IsLess(const ScalarPtr& a, const ScalarPtr& b) {
  if (!a || !b) return b != nullptr;
  ARROW_ASSIGN_OR_RAISE(const auto less, CallKernel("less", {a, b}));
  return less.scalar_as<arrow::BooleanScalar>().value;
}

bool CanBeKey(const arrow::DataType& type) {
  using arrow::Type;
  const Type::type id = type.id();
  return arrow::is_numeric(id) || arrow::is_decimal(id) || arrow::is_temporal(id) ||
         id == Type::STRING || id == Type::BINARY || id == Type::FIXED_SIZE_BINARY ||
         id == Type::NA;
}

}  // namespace

arrow::Result<std::unique_ptr<ArrivalLog>> ArrivalLog::Open(Arrivals earlier,
                                                            const arrow::Schema& schema) {
  std::unique_ptr<ArrivalLog> log(new ArrivalLog());
  ARROW_ASSIGN_OR_RAISE(log->key_index_,
                        RequireColumn(schema.fields(), earlier.key, "--update-key"));
  const auto type = PlainType(schema.field(log->key_index_)->type());
  log->key_type_ = earlier.watermark ? Widen(earlier.watermark->type, type) : type;
  // Text sorts differently from what it spells, but any other type that holds the watermark will
  // do.
  if (!log->key_type_ && !IsText(*type) && CastExactly(*earlier.watermark, type, "").ok()) {
    log->key_type_ = type;
  }
  if (!CanBeKey(*type) || !log->key_type_) {
    const std::string before = earlier.watermark ? earlier.watermark->type->ToString() : "";
    return UsageError("--update-key: column " + Quote(earlier.key) + " is " + type->ToString() +
                      (CanBeKey(*type)
                           ? ", but " + before + " in the folder. Give it that type with --columns"
                           : ", which has no order to go by"));
  }
  if (earlier.watermark) {
    ARROW_ASSIGN_OR_RAISE(earlier.watermark,
                          CastExactly(*earlier.watermark, log->key_type_, earlier.key));
  }
  log->earlier_watermark_ = earlier.watermark;
  log->earlier_columns_ = earlier.columns;
  log->earlier_rows_ = earlier.at_watermark;
  std::ranges::copy(earlier.without_key, std::back_inserter(log->earlier_rows_));
  std::ranges::sort(log->earlier_rows_);
  log->met_.resize(log->earlier_rows_.size());

  std::vector<std::string> columns = schema.field_names();
  std::ranges::sort(columns);
  // With other columns, the earlier rows are hashed anew as they are met.
  log->now_ = columns == earlier.columns
                  ? std::move(earlier)
                  : Arrivals{earlier.key, earlier.watermark, std::move(columns)};
  return log;
}

arrow::Result<ArrivalLog::Admission> ArrivalLog::Admit(const BatchPtr& batch) {
  Admission admission{.fresh = batch};
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr is_fresh, FindFresh(batch));
  if (is_fresh) {
    ARROW_ASSIGN_OR_RAISE(const auto is_repeated, CallKernel("invert", {is_fresh}));
    ARROW_ASSIGN_OR_RAISE(const auto fresh, CallKernel("filter", {batch, is_fresh}));
    ARROW_ASSIGN_OR_RAISE(const auto repeated, CallKernel("filter", {batch, is_repeated}));
    admission = {fresh.length() > 0 ? fresh.record_batch() : nullptr, repeated.record_batch()};
  }
  const BatchPtr& unrecorded = now_.columns == earlier_columns_ ? admission.fresh : batch;
  if (unrecorded) ARROW_RETURN_NOT_OK(Record(unrecorded));
  return admission;
}

arrow::Result<ArrayPtr> ArrivalLog::KeysOf(const arrow::RecordBatch& batch) const {
  return CastExactly(batch.column(key_index_), key_type_, now_.key);
}

// Returns null if every row is fresh.
arrow::Result<ArrayPtr> ArrivalLog::FindFresh(const BatchPtr& batch) {
  if (!earlier_watermark_ && earlier_rows_.empty()) return nullptr;
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr keys, KeysOf(*batch));
  ARROW_ASSIGN_OR_RAISE(arrow::Datum doubtful, WithoutKey(keys));
  if (earlier_watermark_) {
    ARROW_ASSIGN_OR_RAISE(const auto reached, CallKernel("less_equal", {keys, earlier_watermark_}));
    ARROW_ASSIGN_OR_RAISE(doubtful, CallKernel("or_kleene", {doubtful, reached}));
  }
  ARROW_ASSIGN_OR_RAISE(const auto hashes, HashRows(batch, doubtful, earlier_columns_));
  if (hashes.empty()) return nullptr;
  ArrayPtr below;
  if (earlier_watermark_) {
    // A source that orders text by a collation sends rows from below the watermark too.
    ARROW_ASSIGN_OR_RAISE(const auto less, CallKernel("less", {keys, earlier_watermark_}));
    below = less.make_array();
  }

  const auto in_doubt = doubtful.array_as<arrow::BooleanArray>();
  std::vector<bool> fresh(batch->num_rows(), true);
  std::unique_lock lock(mutex_);
  auto hash = hashes.begin();
  for (int64_t row = 0; row < batch->num_rows(); ++row) {
    if (!in_doubt->Value(row)) continue;
    const auto alike = std::ranges::equal_range(earlier_rows_, *hash++);
    const bool met = !alike.empty() && met_[alike.begin() - earlier_rows_.begin()]++ < alike.size();
    fresh[row] = !met && !(below && below->IsValid(row) &&
                           static_cast<const arrow::BooleanArray&>(*below).Value(row));
  }
  lock.unlock();
  if (std::ranges::count(fresh, false) == 0) return nullptr;
  arrow::BooleanBuilder builder;
  ARROW_RETURN_NOT_OK(builder.AppendValues(fresh));
  return builder.Finish();
}

arrow::Status ArrivalLog::Record(const BatchPtr& batch) {
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr keys, KeysOf(*batch));
  ARROW_ASSIGN_OR_RAISE(const auto without_key, WithoutKey(keys));
  ARROW_ASSIGN_OR_RAISE(const auto keyless, HashRows(batch, without_key, now_.columns));
  ScalarPtr highest;
  if (std::ssize(keyless) < batch->num_rows()) {
    ARROW_ASSIGN_OR_RAISE(const auto greatest, CallKernel("max", {keys}));
    highest = greatest.scalar();
  }

  std::unique_lock lock(mutex_);
  ARROW_RETURN_NOT_OK(Keep(keyless, now_.without_key));
  ARROW_ASSIGN_OR_RAISE(bool passed, IsLess(highest, now_.watermark));
  if (passed || !highest) return arrow::Status::OK();
  lock.unlock();

  ARROW_ASSIGN_OR_RAISE(const auto at_highest, CallKernel("equal", {keys, highest}));
  ARROW_ASSIGN_OR_RAISE(const auto ties, HashRows(batch, at_highest, now_.columns));
  lock.lock();
  ARROW_ASSIGN_OR_RAISE(passed, IsLess(highest, now_.watermark));
  if (passed) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const bool advances, IsLess(now_.watermark, highest));
  if (advances) {
    now_.watermark = highest;
    now_.at_watermark.clear();
  }
  return Keep(ties, now_.at_watermark);
}

arrow::Status ArrivalLog::Keep(const std::vector<RowHash>& hashes, std::vector<RowHash>& list) {
  if (now_.at_watermark.size() + now_.without_key.size() + hashes.size() > kMostRowsRemembered) {
    return arrow::Status::Invalid("column ", Quote(now_.key),
                                  " has more than 10,000,000 rows with one value or with NULL. "
                                  "Choose a finer --update-key");
  }
  list.insert(list.end(), hashes.begin(), hashes.end());
  return arrow::Status::OK();
}

}  // namespace bowshot::files
