#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/key_range.h"
#include "core/lane.h"

namespace bowshot {

class Predicate;

// What to read. A connector with pushdown applies `columns`, `where` and `limit` exactly. Any
// other may use `columns` and `predicate` to skip work, and the engine applies them afterwards.
struct ReadRequest {
  std::string table;
  std::string query;
  std::vector<std::string> columns;  // Empty for all. Match them with FindColumn().
  std::string where;                 // In the source's own SQL.
  std::optional<int64_t> limit;
  std::shared_ptr<const Predicate> predicate;

  // The types given by `--columns`. The engine casts to them, so a source needs them only where
  // it would otherwise guess, or where its own text is the only exact form of a value.
  arrow::FieldVector declared;
  // The columns that the target already has.
  arrow::FieldVector existing;

  // The dialect whose own encoding of values the target takes, or empty. A source of that
  // dialect may pass values on undecoded, in fields marked with kNativeKey.
  std::string native;
  bool dictionaries = false;  // The target takes dictionary arrays as they are.
  // Set when the target stores only text. A source of text then passes each column on as it is
  // spelled, but for these, whose values the job compares.
  std::optional<std::vector<std::string>> verbatim_except;
  // The source is this job's target, read back: files have the form that its options write.
  bool written = false;

  // Returns the type to read a column as instead of guessing one, or null: the declared type,
  // or text where the target's column is text.
  std::shared_ptr<arrow::DataType> TypeInsteadOfGuess(std::string_view column) const;
};

// A part of a source that can be read alone.
struct Split {
  std::string token;     // All that Source::Open() needs. Opaque; may be sent to another process.
  std::string label;     // For people: "pages 0 to 4095".
  int64_t bytes = 0;     // Estimated size as Arrow data; 0 when unknown.
  std::string origin;    // The URL of the one file that it is part of, if any.
  int64_t modified = 0;  // When that file was last written, in microseconds since 1970.
};

// The batches of one split. Not thread-safe.
class BatchReader {
 public:
  virtual ~BatchReader() = default;

  // Returns null at the end. Batches have the source's schema, are about Context::batch_bytes()
  // in size, are never changed afterwards, and may outlive the reader.
  virtual arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() = 0;
};

struct SourceTraits {
  // Canonical names of what is read, to be held against TargetTraits::resource.
  std::vector<std::string> resources;
  // The order of the splits, and of the rows in each, is to be kept.
  bool ordered = false;
  // Some type is a guess, so a reader may return GuessMissed().
  bool guessed = false;
  // Survey() may find further columns.
  bool open_ended = false;
  LaneOffer lanes;
};

struct ReadPlan {
  std::vector<Split> splits;
  std::vector<std::string> statements;  // For `bowshot plan`.
};

// An opened table, query or set of files. Calls come in this order: Plan(), then Open() for
// each split; and after a missed guess Survey(), Plan() and Open() once more.
class Source {
 public:
  virtual ~Source() = default;

  virtual std::shared_ptr<arrow::Schema> schema() const = 0;
  virtual SourceTraits traits() const = 0;

  // Fixes the lane and cuts the source up. `range` is given only to a connector with pushdown.
  virtual arrow::Result<ReadPlan> Plan(Lane lane, const std::optional<KeyRange>& range) = 0;

  // Thread-safe. The reader must not outlive the source.
  virtual arrow::Result<std::unique_ptr<BatchReader>> Open(const Split& split) = 0;

  // Looks at every value and widens schema() until all fit. Nothing is a guess afterwards.
  // No reader is open during the call.
  virtual arrow::Status Survey() { return arrow::Status::OK(); }
};

}  // namespace bowshot
