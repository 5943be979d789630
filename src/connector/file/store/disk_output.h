#pragma once

#include <cstdint>
#include <string>

#include <arrow/io/interfaces.h>

#include "connector/file/store/posix.h"

namespace bowshot::files {

// A stream into a new file on disk. Gathers small writes, and has the kernel write to the disk
// as it goes, so that syncing the file at the end has little left to wait for.
class DiskOutput final : public arrow::io::OutputStream {
 public:
  // `name` is for messages.
  DiskOutput(Descriptor file, std::string name) : file_(std::move(file)), name_(std::move(name)) {}

  arrow::Status Write(const void* data, int64_t size) override;
  arrow::Result<int64_t> Tell() const override { return written_ + std::ssize(gathered_); }
  arrow::Status Close() override;
  bool closed() const override { return !file_; }

 private:
  arrow::Status WriteThrough(std::string_view bytes);
  arrow::Status WriteGathered();
  void StartWriteback();

  Descriptor file_;
  const std::string name_;
  std::string gathered_;
  int64_t written_ = 0;
  int64_t written_back_ = 0;
};

}  // namespace bowshot::files
