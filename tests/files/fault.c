// Preloaded into bowshot. Counts the calls that change the disk, and brings about the FAULT before
// the one whose number is FAULT_STEP. Says "fault" on standard error when it does.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_int steps;

// Returns whether the disk is full.
static int Step(void) {
  const char* fault = getenv("FAULT");
  const int late = steps++ - atoi(getenv("FAULT_STEP"));
  if (late == 0) {
    write(STDERR_FILENO, "fault\n", 6);
    if (strcmp(fault, "kill") == 0) kill(getpid(), SIGKILL);
    if (strcmp(fault, "pause") == 0) kill(getpid(), SIGSTOP);
    if (strcmp(fault, "interrupt") == 0) {
      kill(getpid(), SIGINT);
      usleep(20000);
    }
  }
  return late >= 0 && strcmp(fault, "full") == 0;
}

#define WRAP(type, name, needs_room, parameters, ...)                  \
  type name parameters {                                               \
    if (Step() && (needs_room)) return errno = ENOSPC, -1;             \
    return ((type(*) parameters)dlsym(RTLD_NEXT, #name))(__VA_ARGS__); \
  }

WRAP(ssize_t, pwrite, 1, (int fd, const void* data, size_t size, off_t at), fd, data, size, at)
WRAP(int, mkdir, access(path, F_OK) != 0, (const char* path, mode_t mode), path, mode)
WRAP(int, rename, 0, (const char* from, const char* to), from, to)
WRAP(int, unlink, 0, (const char* path), path)
WRAP(int, rmdir, 0, (const char* path), path)
