// The IPC preflight: Arrow's reader must never allocate much more than it declared.

#include <memory>

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>

#include "fuzzing.h"
#include "ingest/wire/ipc_preflight.h"

namespace bowshot {

void Fuzz(std::string_view input) {
  const auto messages = wire::PreflightStream(input);
  if (!messages.ok()) return;
  int64_t declared = 0;
  for (const wire::IpcMessage& message : *messages) {
    Require(message.rows >= 0 && message.expanded_bytes >= 0, "sizes are not negative");
    Require(message.body.data() + message.body.size() <= input.data() + input.size(),
            "a body lies in the input");
    declared += message.expanded_bytes;
  }
  if (declared > 1 << 20 || messages->size() != 2) return;

  arrow::ProxyMemoryPool pool(arrow::system_memory_pool());
  arrow::io::BufferReader stream(arrow::Buffer::FromString(std::string(input)));
  const auto reader = arrow::ipc::RecordBatchStreamReader::Open(
      &stream, {.memory_pool = &pool, .use_threads = false});
  if (!reader.ok()) return;
  if (const auto batch = (*reader)->Next(); batch.ok() && *batch) {
    Require((*batch)->num_rows() == messages->back().rows, "Arrow sees the same rows");
  }
  // Arrow rounds each buffer up to 64 bytes, and may copy one to swap its byte order.
  Require(pool.max_memory() <= 2 * declared + 8 * std::ssize(input),
          "the declared size is a bound");
}

}  // namespace bowshot
