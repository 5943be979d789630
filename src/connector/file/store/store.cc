#include "connector/file/store/store.h"

#include <arrow/io/interfaces.h>

namespace bowshot::files {

bool IsHidden(std::string_view name) {
  const bool partition_folder = name.find('=') != std::string_view::npos;
  return name.starts_with('.') || (name.starts_with('_') && !partition_folder);
}

arrow::Status FolderIsBusy(std::string_view name) {
  return arrow::Status::IOError("another run is writing to ", name, ". Try again when it has ended");
}

arrow::Result<std::string> ReadWhole(Store& store, const Entry& file) {
  std::string bytes(file.size, '\0');
  ARROW_ASSIGN_OR_RAISE(const auto opened, store.Input(file).open());
  ARROW_ASSIGN_OR_RAISE(const int64_t size, opened->ReadAt(0, file.size, bytes.data()));
  bytes.resize(size);
  return bytes;
}

arrow::Status WriteWhole(Store& store, const std::string& path, std::string_view bytes) {
  ARROW_ASSIGN_OR_RAISE(const auto stream, store.Create(path));
  ARROW_RETURN_NOT_OK(stream->Write(bytes));
  return stream->Close();
}

}  // namespace bowshot::files
