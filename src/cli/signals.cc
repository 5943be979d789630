#include "cli/signals.h"

#include <csignal>
#include <cstdlib>
#include <thread>

namespace bowshot::cli {

std::stop_token StopOnSignal() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // Under nohup a hang-up is ignored, and must stay so.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) {
    std::signal(SIGHUP, SIG_DFL);
    sigaddset(&signals, SIGHUP);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const std::stop_source source;
  // Stop callbacks take locks and talk to servers, which a signal handler may not.
  std::thread([source, signals] {
    int number = 0;
    sigwait(&signals, &number);
    std::thread([source] { source.request_stop(); }).detach();
    sigwait(&signals, &number);
    std::_Exit(1);
  }).detach();
  return source.get_token();
}

}  // namespace bowshot::cli
