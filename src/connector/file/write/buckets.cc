#include "connector/file/write/buckets.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/compute/api_vector.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "core/kernels.h"
#include "core/record_stream.h"

namespace bowshot::files {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

constexpr int kDeepestNesting = 1024;

struct Order {
  ArrayPtr rows;                             // Null if the rows are in order already.
  std::array<int32_t, kBuckets + 1> starts;  // Of each bucket among the sorted rows.
};

// A counting sort.
Order OrderByBucket(std::span<const int32_t> partitions, int32_t digit) {
  const int shift = std::countr_zero(static_cast<uint32_t>(digit));
  const auto bucket = [shift](int32_t partition) { return (partition >> shift) & (kBuckets - 1); };
  Order order{};
  for (const int32_t partition : partitions) ++order.starts[bucket(partition) + 1];
  std::partial_sum(order.starts.begin(), order.starts.end(), order.starts.begin());
  if (std::ranges::is_sorted(partitions, {}, bucket)) return order;

  std::array next = order.starts;
  std::vector<int32_t> rows(partitions.size());
  for (int32_t row = 0; row < std::ssize(partitions); ++row)
    rows[next[bucket(partitions[row])]++] = row;
  order.rows = std::make_shared<arrow::Int32Array>(partitions.size(),
                                                   arrow::Buffer::FromVector(std::move(rows)));
  return order;
}

arrow::Result<ArrayPtr> InOrder(const ArrayPtr& values, const Order& order) {
  if (!order.rows) return values;
  const auto options = arrow::compute::TakeOptions::NoBoundsCheck();
  ARROW_ASSIGN_OR_RAISE(const auto taken, CallKernel("array_take", {values, order.rows}, &options));
  return taken.make_array();
}

// Goes column by column, so that what is shuffled fits the cache, and frees each as it goes.
arrow::Result<arrow::ArrayVector> SortColumns(arrow::RecordBatchVector batches, int count,
                                              const Order& order) {
  std::vector<arrow::ArrayVector> pieces(count);
  for (BatchPtr& batch : batches) {
    for (int i = 0; i < count; ++i) pieces[i].push_back(batch->column(i));
    batch.reset();
  }
  arrow::ArrayVector columns;
  for (arrow::ArrayVector& column : pieces) {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr whole, JoinArrays(std::exchange(column, {})));
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), InOrder(whole, order));
  }
  return columns;
}

// `buffer` is used for piece after piece, and so stays in the cache.
arrow::Result<Scratch::Extent> Spill(const arrow::RecordBatch& rows,
                                     const std::shared_ptr<arrow::ResizableBuffer>& buffer,
                                     Scratch& scratch) {
  arrow::ipc::IpcWriteOptions options;
  options.max_recursion_depth = kDeepestNesting;
  options.use_threads = false;
  arrow::ipc::IpcPayload payload;
  ARROW_RETURN_NOT_OK(arrow::ipc::GetRecordBatchPayload(rows, options, &payload));
  const int64_t size = arrow::ipc::GetPayloadSize(payload, options);
  ARROW_RETURN_NOT_OK(buffer->Resize(size, /*shrink_to_fit=*/false));
  arrow::io::FixedSizeBufferWriter writer(buffer);
  int32_t metadata_length = 0;
  ARROW_RETURN_NOT_OK(arrow::ipc::WriteIpcPayload(payload, options, &writer, &metadata_length));
  return scratch.Put(std::string_view(*buffer));
}

std::shared_ptr<arrow::Schema> WithPartition(const arrow::Schema& schema) {
  arrow::FieldVector fields = schema.fields();
  fields.push_back(arrow::field("partition", arrow::int32()));
  return arrow::schema(std::move(fields));
}

}  // namespace

arrow::Result<ArrayPtr> JoinArrays(const arrow::ArrayVector& arrays) {
  return arrays.size() == 1 ? arrays[0] : arrow::Concatenate(arrays);
}

BucketSorter::BucketSorter(const arrow::Schema& schema, std::string scratch_folder)
    : schema_(WithPartition(schema)), scratch_(std::move(scratch_folder)) {}

arrow::Result<std::vector<Piece>> BucketSorter::Sort(
    arrow::RecordBatchVector batches, const std::shared_ptr<arrow::Int32Array>& partitions,
    int32_t digit, std::atomic<int64_t>& allowance) {
  const int64_t rows = partitions->length();
  const Order order = OrderByBucket({partitions->raw_values(), static_cast<size_t>(rows)}, digit);
  ARROW_ASSIGN_OR_RAISE(auto columns,
                        SortColumns(std::move(batches), schema_->num_fields() - 1, order));
  ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), InOrder(partitions, order));
  const int32_t* numbers = columns.back()->data()->GetValues<int32_t>(1);
  const BatchPtr sorted = arrow::RecordBatch::Make(schema_, rows, std::move(columns));

  // A slice costs about this much in bookkeeping for each of its columns.
  constexpr int64_t kSliceBytes = 256;
  const int64_t bytes = BatchBytes(*sorted);
  const int64_t cost =
      bytes + std::min<int64_t>(rows, kBuckets) * schema_->num_fields() * kSliceBytes;
  const bool in_memory = allowance.fetch_sub(cost) >= cost;
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr buffer, arrow::AllocateResizableBuffer(0));

  std::vector<Piece> pieces;
  for (int32_t bucket = 0; bucket < kBuckets; ++bucket) {
    const int32_t start = order.starts[bucket];
    const int32_t length = order.starts[bucket + 1] - start;
    if (length == 0) continue;
    const bool uniform =
        std::count(numbers + start, numbers + start + length, numbers[start]) == length;
    Piece piece{.bucket = bucket,
                .partition = uniform ? numbers[start] : Piece::kMixed,
                .bytes = bytes * length / rows,
                .rows = sorted->Slice(start, length)};
    if (!in_memory) {
      ARROW_ASSIGN_OR_RAISE(piece.extent,
                            Spill(*std::exchange(piece.rows, nullptr), buffer, scratch_));
      piece.bytes = piece.extent.size;
    }
    pieces.push_back(std::move(piece));
  }
  return pieces;
}

arrow::Result<BatchPtr> BucketSorter::Take(Piece piece) {
  if (piece.rows) return std::move(piece.rows);
  ARROW_ASSIGN_OR_RAISE(auto bytes, scratch_.Take(piece.extent));
  arrow::io::BufferReader reader(std::move(bytes));
  arrow::ipc::IpcReadOptions options;
  options.max_recursion_depth = kDeepestNesting;
  options.use_threads = false;
  const arrow::ipc::DictionaryMemo no_dictionaries;
  return arrow::ipc::ReadRecordBatch(schema_, &no_dictionaries, options, &reader);
}

}  // namespace bowshot::files
