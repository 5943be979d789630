#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

// Partition folders as Hive names them: column=value.
namespace bowshot::files {

// Percent-encodes all ASCII but letters, digits and "-_.~". Bytes above ASCII stay.
std::string Escape(std::string_view text);
// A "%" without two hexadecimal digits stands for itself.
std::string Unescape(std::string_view text);

struct PartitionValue {
  std::string column;
  std::optional<std::string> text;  // Nothing for NULL.
};

std::string PartitionFolder(std::string_view column, std::optional<std::string_view> text);
// Returns the values in a path of folders. Other folders are passed over.
std::vector<PartitionValue> PartitionValues(std::string_view folders);

// A column that was taken out of the files and put into their path.
struct RemovedColumn {
  std::shared_ptr<arrow::Field> field;
  int position = 0;
};

// A path does not tell types, so formats that keep a schema's metadata get them there. Replaces
// any earlier record.
arrow::Result<std::shared_ptr<arrow::Schema>> RecordRemovedColumns(
    const std::shared_ptr<arrow::Schema>& schema, const std::vector<RemovedColumn>& columns);
// Returns nothing if there is no record, or none that this version can read.
std::vector<RemovedColumn> RemovedColumnsOf(const arrow::Schema& schema);

}  // namespace bowshot::files
