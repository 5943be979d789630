#include "connector/file/store/posix.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <stop_token>

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/context.h"
#include "core/error.h"

namespace bowshot::files {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor OpenPath(const std::string& path, int flags) {
  return Descriptor(open(path.empty() ? "." : path.c_str(), flags | O_CLOEXEC, 0666));
}

arrow::Status WriteAt(int descriptor, int64_t offset, std::string_view bytes,
                      std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor, bytes.data(), bytes.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return SystemError("cannot write " + std::string(name));
    bytes.remove_prefix(written);
    offset += written;
  }
  return arrow::Status::OK();
}

arrow::Status WaitFor(int descriptor, short events, const Context& context) {
  std::array<pollfd, 2> watched = {{{.fd = descriptor, .events = events}, {.events = POLLIN}}};
  if (poll(watched.data(), 1, 0) > 0) return context.CheckStop();

  const Descriptor alarm(eventfd(0, EFD_CLOEXEC));
  if (!alarm) return SystemError("cannot wait for a pipe");
  watched[1].fd = alarm.get();
  const std::stop_callback on_stop(context.stop(), [&] { eventfd_write(alarm.get(), 1); });
  while (poll(watched.data(), watched.size(), -1) < 0) {
    if (errno != EINTR) return SystemError("cannot wait for a pipe");
  }
  return context.CheckStop();
}

std::string JoinPath(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (!path.empty() && !path.ends_with('/') && !name.empty()) path += '/';
  return path.append(name);
}

std::vector<std::string_view> SplitPath(std::string_view path) {
  std::vector<std::string_view> names;
  for (size_t start = 0; start < path.size();) {
    const size_t end = std::min(path.find('/', start), path.size());
    if (end > start) names.push_back(path.substr(start, end - start));
    start = end + 1;
  }
  return names;
}

std::string WithoutLastSlash(std::string_view path) {
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  return std::string(path);
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view Parent(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : path.substr(0, std::max<size_t>(slash, 1));
}

}  // namespace bowshot::files
