#include "connector/file/store/store.h"

#include <algorithm>
#include <atomic>

#include <arrow/io/interfaces.h>

#include "connector/file/store/posix.h"
#include "core/context.h"
#include "core/parallel.h"

namespace bowshot::files {

std::string Place::operator/(std::string_view relative) const { return JoinPath(path, relative); }

std::string_view Place::Relative(const Entry& inside) const {
  const std::string_view rest = std::string_view(inside.path).substr(path.size());
  return rest.substr(rest.starts_with('/') ? 1 : 0);
}

bool IsHidden(std::string_view name) {
  const bool partition_folder = name.find('=') != std::string_view::npos;
  return name.starts_with('.') || (name.starts_with('_') && !partition_folder);
}

bool HasHiddenName(std::string_view path) { return std::ranges::any_of(SplitPath(path), IsHidden); }

arrow::Status ForEachFile(bool wait, Context& context, size_t count,
                          const std::function<arrow::Status(size_t)>& task) {
  constexpr int kRequestsAtOnce = 16;
  const size_t threads = std::max(context.threads(), wait ? kRequestsAtOnce : 1);
  std::atomic<size_t> next = 0;
  return RunTogether(context, static_cast<int>(std::min(threads, count)), [&](int) {
    arrow::Status status;
    for (size_t i = 0; status.ok() && (i = next++) < count;) status = task(i);
    next = count;
    return status;
  });
}

arrow::Status FolderIsBusy(std::string_view name) {
  return arrow::Status::IOError("another run is writing to ", name,
                                ". Try again when it has ended");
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
