#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot::server {

// What one message may come to, once it is uncompressed and its dictionaries are expanded.
inline constexpr int64_t kMaxExpandedBytes = 64 << 20;

// Returns the schema in which a table's log holds rows like these.
arrow::Result<std::shared_ptr<arrow::Schema>> TableSchemaOf(const arrow::Schema& schema);

// Returns the causes of a refusal by Conformer::Bind(), as Zerobus names them, or nothing.
std::string MismatchCauses(const arrow::Status& status);

// Turns the batches of one stream into those of its table, exactly.
class Conformer {
 public:
  // Matches columns by name. A stream may leave out those that take NULL, send a narrower type, or
  // send what Zerobus does: text for a decimal, and integers for days and microseconds since 1970.
  static arrow::Result<Conformer> Bind(const arrow::Schema& stream,
                                       std::shared_ptr<arrow::Schema> table);

  // The batch is valid.
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Apply(const arrow::RecordBatch& batch) const;

 private:
  Conformer() = default;

  std::shared_ptr<arrow::Schema> table_;
  std::vector<int> sources_;  // For each of the table's columns; -1 for one that is left out.
};

// Reads integers as the days or microseconds since 1970 of a date or timestamp type.
arrow::Result<std::shared_ptr<arrow::Array>> SinceEpoch(
    const std::shared_ptr<arrow::Array>& integers, const arrow::Field& field);

}  // namespace bowshot::server
