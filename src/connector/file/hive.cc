#include "connector/file/hive.h"

#include <charconv>

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/string.h>

#include "connector/file/store/posix.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot::files {
namespace {

constexpr std::string_view kNull = "__HIVE_DEFAULT_PARTITION__";
constexpr std::string_view kRecordKey = "bowshot.partition_columns.v1";
constexpr std::string_view kPositionKey = "bowshot.position";

void AppendEscaped(char c, std::string& out) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  const auto byte = static_cast<unsigned char>(c);
  out += {'%', kHex[byte >> 4], kHex[byte & 15]};
}

// For a text that would mean something else if it stood as it is.
std::string EscapeFirstToo(std::string_view text) {
  std::string escaped;
  AppendEscaped(text.front(), escaped);
  return escaped + Escape(text.substr(1));
}

}  // namespace

std::string Escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
    if (letter || (c >= '0' && c <= '9') || c == '-' || c == '_' || c == '.' || c == '~') {
      escaped += c;
    } else {
      AppendEscaped(c, escaped);
    }
  }
  return escaped;
}

std::string Unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const char* digits = text.data() + i + 1;
    unsigned char byte = 0;
    const bool escaped = text[i] == '%' && i + 2 < text.size() &&
                         std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += escaped ? static_cast<char>(byte) : text[i];
    if (escaped) i += 2;
  }
  return plain;
}

std::string PartitionFolder(std::string_view column, std::optional<std::string_view> text) {
  // Readers pass over a folder that looks hidden, and DuckDB takes the word NULL for no value.
  const bool looks_hidden = column.starts_with('.') || column.starts_with('_');
  const std::string name = (looks_hidden ? EscapeFirstToo(column) : Escape(column)) + '=';
  if (!text) return name + std::string(kNull);
  const bool looks_null = *text == kNull || EqualIgnoringCase(*text, "null");
  return name + (looks_null ? EscapeFirstToo(*text) : Escape(*text));
}

std::vector<PartitionValue> PartitionValues(std::string_view folders) {
  std::vector<PartitionValue> values;
  for (const std::string_view folder : SplitPath(folders)) {
    const size_t equals = folder.find('=');
    if (equals == 0 || equals == std::string_view::npos) continue;
    values.push_back({Unescape(folder.substr(0, equals))});
    if (const auto text = folder.substr(equals + 1); text != kNull)
      values.back().text = Unescape(text);
  }
  return values;
}

arrow::Result<std::shared_ptr<arrow::Schema>> RecordRemovedColumns(
    const std::shared_ptr<arrow::Schema>& schema, const std::vector<RemovedColumn>& columns) {
  const auto metadata =
      schema->metadata() ? schema->metadata()->Copy() : std::make_shared<arrow::KeyValueMetadata>();
  if (metadata->Contains(kRecordKey)) ARROW_RETURN_NOT_OK(metadata->Delete(kRecordKey));
  arrow::FieldVector fields;
  for (const auto& [field, position] : columns) {
    fields.push_back(WithLabel(field, kPositionKey, std::to_string(position)));
  }
  if (!fields.empty()) {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, arrow::ipc::SerializeSchema(arrow::Schema(fields)));
    metadata->Append(std::string(kRecordKey), arrow::HexEncode(std::string_view(*bytes)));
  }
  return metadata->size() > 0 ? schema->WithMetadata(metadata) : schema->RemoveMetadata();
}

std::vector<RemovedColumn> RemovedColumnsOf(const arrow::Schema& schema) {
  if (!schema.metadata()) return {};
  const std::string hex = schema.metadata()->Get(kRecordKey).ValueOr("");
  std::string bytes(hex.size() / 2, '\0');
  if (!arrow::ParseHexValues(hex, reinterpret_cast<uint8_t*>(bytes.data())).ok()) return {};
  arrow::io::BufferReader reader(arrow::Buffer::FromString(std::move(bytes)));
  arrow::ipc::DictionaryMemo dictionaries;
  const auto recorded = arrow::ipc::ReadSchema(&reader, &dictionaries);
  if (!recorded.ok()) return {};

  std::vector<RemovedColumn> columns;
  for (const auto& field : (*recorded)->fields()) {
    const auto position = ParseInteger(Label(*field, kPositionKey).value_or(""));
    if (!position || *position < 0 || *position > INT32_MAX) return {};
    const auto labels = field->metadata()->Copy();
    std::ignore = labels->Delete(kPositionKey);
    columns.push_back({labels->size() > 0 ? field->WithMetadata(labels) : field->RemoveMetadata(),
                       static_cast<int>(*position)});
  }
  return columns;
}

}  // namespace bowshot::files
