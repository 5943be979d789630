#include "run/command.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "connector/file/store/posix.h"
#include "core/error.h"

namespace bowshot::run {
namespace {

constexpr size_t kKeptBytes = 1 << 20;

using files::Descriptor;

struct Pipe {
  Descriptor read;
  Descriptor write;

  arrow::Status Open() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError("making a pipe");
    read = Descriptor(ends[0]);
    write = Descriptor(ends[1]);
    return arrow::Status::OK();
  }

  // Keeps what there is to read. Closes at the end.
  void Drain(std::string& kept) {
    std::array<char, 1 << 16> bytes{};
    const ssize_t count = ::read(read.get(), bytes.data(), bytes.size());
    if (count <= 0) {
      read = Descriptor();
      return;
    }
    kept.append(bytes.data(), std::min<size_t>(count, kKeptBytes - kept.size()));
  }
};

std::vector<char*> Pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// The child leads a process group, so that all it starts can be ended, and has the default
// handling of the signals that this process blocks or ignores.
arrow::Result<pid_t> Spawn(Command command, const Pipe& out, const Pipe& err) {
  const auto own = std::ssize(command.environment);
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view name(*entry, std::string_view(*entry).find('=') + 1);
    const auto overrides = [&](const std::string& given) { return given.starts_with(name); };
    if (std::none_of(command.environment.begin(), command.environment.begin() + own, overrides))
      command.environment.emplace_back(*entry);
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, out.write.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.write.get(), STDERR_FILENO);
  if (!command.folder.empty())
    posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, command.arguments[0].c_str(), &actions, &attributes,
                   Pointers(command.arguments).data(), Pointers(command.environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) return SystemError("starting " + command.arguments[0]);
  return child;
}

}  // namespace

arrow::Result<Output> RunCommand(const Command& command, const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  Pipe out;
  Pipe err;
  Pipe stopped;
  for (Pipe* pipe : {&out, &err, &stopped}) ARROW_RETURN_NOT_OK(pipe->Open());
  ARROW_ASSIGN_OR_RAISE(const pid_t child, Spawn(command, out, err));
  out.write = Descriptor();
  err.write = Descriptor();
  const std::stop_callback wake(stop, [&] { stopped.write = Descriptor(); });
  const auto deadline = Clock::now() + std::chrono::seconds(command.timeout_seconds);

  Output output;
  arrow::Status cut_short;
  while (cut_short.ok() && (out.read.get() >= 0 || err.read.get() >= 0)) {
    std::array<pollfd, 3> waits = {{{out.read.get(), POLLIN, 0},
                                    {err.read.get(), POLLIN, 0},
                                    {stopped.read.get(), POLLIN, 0}}};
    const int64_t left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (command.timeout_seconds > 0 && left <= 0)
      cut_short = arrow::Status::IOError("the command's timeout has passed");
    poll(waits.data(), waits.size(),
         command.timeout_seconds > 0 ? static_cast<int>(std::clamp<int64_t>(left, 0, 60'000)) : -1);
    if (waits[0].revents != 0) out.Drain(output.out);
    if (waits[1].revents != 0) err.Drain(output.err);
    if (waits[2].revents != 0) cut_short = arrow::Status::Cancelled("stopped");
  }
  if (!cut_short.ok()) kill(-child, SIGKILL);
  int status = 0;
  {
    // The child may have closed its output and still be running.
    const std::stop_callback end(stop, [child] { kill(-child, SIGKILL); });
    siginfo_t ended{};
    waitid(P_PID, child, &ended, WEXITED | WNOWAIT);
  }
  waitpid(child, &status, 0);
  ARROW_RETURN_NOT_OK(cut_short);
  output.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return output;
}

}  // namespace bowshot::run
