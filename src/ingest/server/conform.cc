#include "ingest/server/conform.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>

#include "core/cast.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot::server {
namespace {

using arrow::Type;
using ArrayPtr = std::shared_ptr<arrow::Array>;
using TypePtr = std::shared_ptr<arrow::DataType>;

constexpr int kMaxColumns = 10'000;

class Causes final : public arrow::StatusDetail {
 public:
  static constexpr const char* kId = "schema mismatch";

  explicit Causes(std::string causes) : causes_(std::move(causes)) {}
  const char* type_id() const override { return kId; }
  std::string ToString() const override { return causes_; }

 private:
  std::string causes_;
};

// The layouts whose expanded size is not bounded below are refused.
bool IsSupported(const arrow::DataType& type) {
  const Type::type id = type.id();
  if (id == Type::EXTENSION)
    return IsSupported(*static_cast<const arrow::ExtensionType&>(type).storage_type());
  if (id == Type::DICTIONARY) {
    const auto& values = *static_cast<const arrow::DictionaryType&>(type).value_type();
    return arrow::is_base_binary_like(values.id()) || arrow::is_fixed_width(values.id());
  }
  if (arrow::is_union(id) || arrow::is_list_view(id) || id == Type::RUN_END_ENCODED) return false;
  // Parquet has no such type, so the rows would be acknowledged and never published.
  if (id == Type::STRUCT && type.num_fields() == 0) return false;
  return std::ranges::all_of(type.fields(),
                             [](const auto& field) { return IsSupported(*field->type()); });
}

template <typename Strings>
int64_t LookedUpBytes(const arrow::DictionaryArray& encoded) {
  const auto& strings = static_cast<const Strings&>(*encoded.dictionary());
  int64_t bytes = 0;
  for (int64_t row = 0; row < encoded.length(); ++row) {
    if (encoded.IsValid(row)) bytes += strings.value_length(encoded.GetValueIndex(row));
  }
  return bytes;
}

// Returns about what the values take beyond their buffers, once each stands alone. A value counts
// for a byte at least, since some types have no buffer to bound their length.
int64_t Growth(const std::shared_ptr<arrow::ArrayData>& data) {
  const Type::type id = data->type->storage_id();
  if (data->length > kMaxExpandedBytes) return data->length;
  int64_t bytes =
      id == Type::NA || id == Type::STRUCT || id == Type::FIXED_SIZE_LIST ? data->length : 0;
  if (data->dictionary) {
    const auto storage = data->Copy();
    if (data->type->id() == Type::EXTENSION)
      storage->type = static_cast<const arrow::ExtensionType&>(*data->type).storage_type();
    const arrow::DictionaryArray encoded(storage);
    const arrow::DataType& values = *data->dictionary->type;
    bytes += arrow::is_binary_like(values.id()) ? LookedUpBytes<arrow::BinaryArray>(encoded)
             : arrow::is_large_binary_like(values.id())
                 ? LookedUpBytes<arrow::LargeBinaryArray>(encoded)
                 : data->length * std::max(1, values.byte_width());
  } else if (arrow::is_binary_view_like(id)) {
    for (const auto& view :
         std::span(data->GetValues<arrow::BinaryViewType::c_type>(1), data->length))
      bytes += std::max(0, view.size());
  }
  for (const auto& child : data->child_data)
    bytes += std::min(Growth(child), kMaxExpandedBytes + 1);
  return bytes;
}

bool IsInstant(const arrow::DataType& type) {
  return type.id() == Type::DATE32 || type.id() == Type::TIMESTAMP;
}

bool Fits(const TypePtr& sent, const TypePtr& held) {
  const TypePtr from = PlainType(sent);
  if (from->id() == Type::NA || from->Equals(*held)) return true;
  if (from->id() == Type::STRUCT && held->id() == Type::STRUCT) {
    return std::ranges::all_of(from->fields(), [&](const auto& field) {
      const auto other = static_cast<const arrow::StructType&>(*held).GetFieldByName(field->name());
      return other && Fits(field->type(), other->type());
    });
  }
  if (from->id() == Type::LIST && held->id() == Type::LIST)
    return Fits(from->field(0)->type(), held->field(0)->type());
  if (IsText(*from)) return arrow::is_decimal(held->id()) || IsJson(*held) || IsUuid(*held);
  // Each value is checked, so protobuf's int32 can fill a smallint.
  if (arrow::is_integer(from->id()) && arrow::is_integer(held->id())) return true;
  const TypePtr wide = Widen(held, from);
  return wide && wide->Equals(*held);
}

arrow::Status TooLarge() {
  return arrow::Status::CapacityError("a message expands to more than 64 MiB");
}

}  // namespace

arrow::Result<std::shared_ptr<arrow::Schema>> TableSchemaOf(const arrow::Schema& schema) {
  if (schema.num_fields() == 0 || schema.num_fields() > kMaxColumns)
    return arrow::Status::Invalid("a table has 1 to 10,000 columns");
  arrow::FieldVector fields;
  std::set<std::string> names;
  for (const auto& field : schema.fields()) {
    if (!IsSupported(*field->type()))
      return arrow::Status::Invalid("column ", Quote(field->name()), ": ",
                                    field->type()->ToString(), " is not supported");
    if (field->name().empty() || !names.insert(Lower(field->name())).second)
      return arrow::Status::Invalid("column ", Quote(field->name()), " needs a name of its own");
    // Without labels, which a target might take for a key or a type of its own.
    fields.push_back(arrow::field(field->name(), PlainType(field->type()), field->nullable()));
  }
  return arrow::schema(fields);
}

std::string MismatchCauses(const arrow::Status& status) {
  return status.detail() && std::string_view(status.detail()->type_id()) == Causes::kId
             ? status.detail()->ToString()
             : "";
}

arrow::Result<Conformer> Conformer::Bind(const arrow::Schema& stream,
                                         std::shared_ptr<arrow::Schema> table) {
  // JSON records may all be empty.
  if (stream.num_fields() > 0) ARROW_RETURN_NOT_OK(TableSchemaOf(stream));
  constexpr size_t kMostNamed = 10;
  std::vector<std::string> faults;
  std::set<std::string> causes;
  const auto refuse = [&](const char* cause, const arrow::Field& field, const std::string& fault) {
    causes.insert(cause);
    if (faults.size() < kMostNamed) faults.push_back("column " + Quote(field.name()) + " " + fault);
  };
  Conformer conformer;
  conformer.sources_.assign(table->num_fields(), -1);
  for (int i = 0; i < stream.num_fields(); ++i) {
    const arrow::Field& sent = *stream.field(i);
    const auto column = FindColumn(table->fields(), sent.name());
    if (!column) {
      refuse("FIELD_NOT_IN_TABLE", sent, "is not in the table");
      continue;
    }
    conformer.sources_[*column] = i;
    const TypePtr& held = table->field(*column)->type();
    if (!Fits(sent.type(), held) && !(arrow::is_integer(sent.type()->id()) && IsInstant(*held))) {
      refuse("TYPE_INCOMPATIBLE", sent,
             "is " + sent.type()->ToString() + ", but " + held->ToString() + " in the table");
    }
  }
  for (int i = 0; i < table->num_fields(); ++i) {
    if (conformer.sources_[i] < 0 && !table->field(i)->nullable())
      refuse("MISSING_REQUIRED_COLUMN", *table->field(i), "is required");
  }
  if (!causes.empty()) {
    return arrow::Status::Invalid(Join(faults, "; "))
        .WithDetail(std::make_shared<Causes>(Join(std::vector(causes.begin(), causes.end()), ",")));
  }
  conformer.table_ = std::move(table);
  return conformer;
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> Conformer::Apply(
    const arrow::RecordBatch& batch) const {
  int64_t growth = 0;
  for (const auto& column : batch.column_data())
    growth += std::min(Growth(column), kMaxExpandedBytes + 1);
  if (growth > kMaxExpandedBytes) return TooLarge();
  arrow::ArrayVector columns;
  arrow::FieldVector fields;
  for (int i = 0; i < table_->num_fields(); ++i) {
    ArrayPtr values = sources_[i] < 0 ? std::make_shared<arrow::NullArray>(batch.num_rows())
                                      : batch.column(sources_[i]);
    if (arrow::is_integer(values->type_id()) && IsInstant(*table_->field(i)->type())) {
      ARROW_ASSIGN_OR_RAISE(values, SinceEpoch(values, *table_->field(i)));
    }
    if (values->type_id() == Type::NA) {
      growth += batch.num_rows() * std::max(4, table_->field(i)->type()->byte_width());
      if (growth > kMaxExpandedBytes) return TooLarge();
    }
    fields.push_back(table_->field(i)->WithType(values->type()));
    columns.push_back(std::move(values));
  }
  return CastExactly(arrow::RecordBatch::Make(arrow::schema(fields), batch.num_rows(), columns),
                     table_);
}

arrow::Result<ArrayPtr> SinceEpoch(const ArrayPtr& integers, const arrow::Field& field) {
  const bool days = field.type()->id() == Type::DATE32;
  ARROW_ASSIGN_OR_RAISE(
      const auto counts,
      CastExactly(integers, days ? arrow::int32() : arrow::int64(), field.name()));
  ARROW_ASSIGN_OR_RAISE(
      const auto instants,
      counts->View(days ? arrow::date32() : arrow::timestamp(arrow::TimeUnit::MICRO)));
  return CastExactly(instants, field.type(), field.name());
}

}  // namespace bowshot::server
