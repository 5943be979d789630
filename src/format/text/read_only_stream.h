#pragma once

#include <cstdint>
#include <memory>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

namespace bowshot {

// All of an InputStream but the reading. There is nothing to close: destruction lets go of it all.
class ReadOnlyStream : public arrow::io::InputStream {
 public:
  // Returns fewer bytes than asked for only at the end.
  arrow::Result<int64_t> Read(int64_t size, void* out) final {
    int64_t done = 0;
    while (done < size) {
      ARROW_ASSIGN_OR_RAISE(const int64_t more,
                            ReadSome(size - done, static_cast<char*>(out) + done));
      if (more == 0) break;
      done += more;
    }
    return done;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) final {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(size));
    ARROW_ASSIGN_OR_RAISE(size, Read(size, buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(size, /*shrink_to_fit=*/false));
    return buffer;
  }

  arrow::Status Close() final { return arrow::Status::OK(); }
  bool closed() const final { return false; }
  arrow::Result<int64_t> Tell() const final { return arrow::Status::NotImplemented("Tell"); }

 private:
  // Returns 0 only at the end.
  virtual arrow::Result<int64_t> ReadSome(int64_t size, char* out) = 0;
};

}  // namespace bowshot
