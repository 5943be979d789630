#include "connector/file/store/pipes.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <vector>

#include <arrow/io/file.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "connector/file/store/posix.h"
#include "connector/file/store/scratch.h"
#include "core/context.h"
#include "core/error.h"

namespace bowshot::files {
namespace {

constexpr int kPipeBytes = 1 << 20;

bool IsRegular(int descriptor, struct stat& status) {
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

// A larger pipe means fewer switches between its two ends. Returns its size, or 0 if the
// descriptor is no pipe.
int EnlargePipe(int descriptor) {
  fcntl(descriptor, F_SETPIPE_SZ, kPipeBytes);
  return std::max(0, fcntl(descriptor, F_GETPIPE_SZ));
}

InputFile InputOf(Descriptor file, const std::string& name, int64_t size) {
  const auto shared = std::make_shared<Descriptor>(std::move(file));
  return {.name = name,
          .size = size,
          .open = [shared, name]() -> arrow::Result<std::shared_ptr<arrow::io::RandomAccessFile>> {
            // The copies share one position, which reading with ReadAt() does not use.
            const int copy = fcntl(shared->get(), F_DUPFD_CLOEXEC, 0);
            if (copy < 0) return SystemError("cannot read " + name);
            return arrow::io::ReadableFile::Open(copy);
          }};
}

class PipeOutput final : public arrow::io::OutputStream {
 public:
  PipeOutput(Descriptor pipe, std::string name, const Context& context)
      : pipe_(std::move(pipe)),
        name_(std::move(name)),
        context_(context),
        capacity_(EnlargePipe(pipe_.get())),
        seekable_(lseek(pipe_.get(), 0, SEEK_CUR) >= 0) {}

  arrow::Status Write(const void* data, int64_t size) override {
    for (int64_t done = 0; done < size;) {
      ARROW_RETURN_NOT_OK(WaitFor(pipe_.get(), POLLOUT, context_));
      const ssize_t written =
          write(pipe_.get(), static_cast<const char*>(data) + done, std::min(size - done, Room()));
      if (written < 0 && (errno == EINTR || errno == EAGAIN)) continue;
      if (written < 0) return SystemError("cannot write to " + name_);
      done += written;
    }
    position_ += size;
    return arrow::Status::OK();
  }

  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  // How much can be written now without blocking. The descriptor may be shared with other
  // processes, so it is not ours to make non-blocking.
  int64_t Room() const {
    if (seekable_) return INT_MAX;
    int queued = 0;
    if (capacity_ == 0 || ioctl(pipe_.get(), FIONREAD, &queued) != 0) return PIPE_BUF;
    // A pipe holds pages, and any two in a row are at least half full.
    return std::max<int64_t>(PIPE_BUF, capacity_ - 2 * (int64_t{queued} + 2 * PIPE_BUF));
  }

  const Descriptor pipe_;
  const std::string name_;
  const Context& context_;
  const int capacity_;
  const bool seekable_;
  int64_t position_ = 0;
};

class PipeReplacement final : public Replacement {
 public:
  explicit PipeReplacement(std::shared_ptr<PipeOutput> stream) : stream_(std::move(stream)) {}

  std::shared_ptr<arrow::io::OutputStream> stream() override { return stream_; }
  arrow::Result<InputFile> Staged() override {
    return arrow::Status::Invalid("a pipe cannot be read back");
  }
  arrow::Status Publish() override { return arrow::Status::OK(); }

 private:
  const std::shared_ptr<PipeOutput> stream_;
};

// Nothing signals that a named pipe has got a reader, and a blocking open() could not be stopped.
arrow::Result<Descriptor> OpenForWriting(const std::string& path, const Context& context) {
  constexpr int kRetryMilliseconds = 20;
  while (true) {
    Descriptor pipe = OpenPath(path, O_WRONLY | O_NONBLOCK | O_NOCTTY);
    if (pipe) return pipe;
    const int cause = errno;
    struct stat status{};
    if (cause != ENXIO || stat(path.c_str(), &status) != 0 || !S_ISFIFO(status.st_mode)) {
      errno = cause;
      return SystemError("cannot open " + path);
    }
    ARROW_RETURN_NOT_OK(context.CheckStop());
    poll(nullptr, 0, kRetryMilliseconds);
  }
}

}  // namespace

arrow::Result<InputFile> SpoolPipe(const std::string& path, const Context& context) {
  const bool standard = path == kStandardStream;
  const std::string name = standard ? "standard input" : path;
  Descriptor pipe = standard ? Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0))
                             : OpenPath(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!pipe) return SystemError("cannot open " + name);
  if (struct stat status{}; IsRegular(pipe.get(), status) && lseek(pipe.get(), 0, SEEK_CUR) == 0) {
    return InputOf(std::move(pipe), name, status.st_size);
  }

  EnlargePipe(pipe.get());
  const std::string folder = TemporaryFolder();
  const std::string spool_name = "the copy of " + name + " in " + folder + " (see TMPDIR)";
  ARROW_ASSIGN_OR_RAISE(Descriptor spool, CreateNamelessFile(folder));
  std::vector<char> buffer(kPipeBytes);
  for (int64_t size = 0;;) {
    ARROW_RETURN_NOT_OK(WaitFor(pipe.get(), POLLIN, context));
    const ssize_t got = read(pipe.get(), buffer.data(), buffer.size());
    if (got < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (got < 0) return SystemError("cannot read " + name);
    if (got == 0) return InputOf(std::move(spool), name, size);
    ARROW_RETURN_NOT_OK(
        WriteAt(spool.get(), size, std::string_view(buffer.data(), got), spool_name));
    size += got;
  }
}

arrow::Result<std::unique_ptr<Replacement>> WriteToPipe(const std::string& path,
                                                        const Context& context) {
  const bool standard = IsStandardOutput(path);
  Descriptor pipe;
  if (standard) {
    pipe = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    if (!pipe) return SystemError("cannot write to standard output");
  } else {
    ARROW_ASSIGN_OR_RAISE(pipe, OpenForWriting(path, context));
  }
  return std::make_unique<PipeReplacement>(
      std::make_shared<PipeOutput>(std::move(pipe), standard ? "standard output" : path, context));
}

bool IsStandardOutput(const std::string& path) {
  return path == kStandardStream || path == "/dev/stdout" || path == "/dev/fd/1" ||
         path == "/proc/self/fd/1";
}

}  // namespace bowshot::files
