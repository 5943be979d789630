#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <arrow/buffer_builder.h>
#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "connector/postgres/codec/decoder.h"

namespace bowshot::postgres {

// What all the decoders within one column share.
struct ColumnState {
  const ReadColumn& column;
  int64_t& nulled;
};

// Builds the Arrow array of one column, array element or composite field.
class ValueDecoder {
 public:
  ValueDecoder(std::shared_ptr<arrow::DataType> type, ColumnState state)
      : type_(std::move(type)), state_(state) {}
  virtual ~ValueDecoder() = default;

  // Takes one value from each cursor.
  arrow::Status Append(std::span<Cursor> cursors);
  virtual int64_t bytes() const = 0;
  arrow::Result<std::shared_ptr<arrow::ArrayData>> Finish();

 protected:
  virtual arrow::Status Decode(std::span<Cursor> cursors) = 0;
  // Adds the buffers that follow the validity bitmap, and the children.
  virtual arrow::Status Fill(arrow::ArrayData& data) = 0;

  // These two are for Decode(), and take the index of a cursor.
  void SetNull(size_t index) { nulls_.push_back(length_ + static_cast<int64_t>(index)); }
  // Refuses a value that the Arrow type cannot hold, or makes it NULL.
  arrow::Status Misfit(size_t index, std::string_view value, std::string_view reason);

  const ReadColumn& column() const { return state_.column; }

 private:
  const std::shared_ptr<arrow::DataType> type_;
  const ColumnState state_;
  int64_t length_ = 0;
  std::vector<int64_t> nulls_;
};

// An Arrow buffer that is written in place, batch after batch. It begins each at the size that
// the last one reached, so it seldom has to move.
class OutputBuffer {
 public:
  // Lengthens the buffer, and returns the start of the new bytes. kCursorSlack more are writable.
  arrow::Result<char*> Extend(int64_t bytes);
  int64_t size() const { return builder_.length(); }
  arrow::Status MoveTo(arrow::ArrayData& data);

 private:
  arrow::BufferBuilder builder_;
  int64_t expected_ = 0;
};

// The offsets of strings or lists.
class OffsetBuffer {
 public:
  // Returns room for the ends of `count` more values.
  arrow::Result<int32_t*> Extend(size_t count);
  int64_t size() const { return buffer_.size(); }
  arrow::Status MoveTo(arrow::ArrayData& data);

 private:
  OutputBuffer buffer_;
};

std::unique_ptr<ValueDecoder> MakeDecoder(const Type& type,
                                          const std::shared_ptr<arrow::DataType>& as,
                                          ColumnState state);

// MakeDecoder() for a type that is no array or composite.
std::unique_ptr<ValueDecoder> MakeFlatDecoder(const Type& type,
                                              const std::shared_ptr<arrow::DataType>& as,
                                              ColumnState state);

}  // namespace bowshot::postgres
