#include "core/context.h"

#include <algorithm>
#include <cctype>
#include <thread>
#include <utility>

#include <sched.h>

namespace bowshot {
namespace {

constexpr int64_t kMiB = 1 << 20;
constexpr int64_t kDefaultWorkerMemory = 64 * kMiB;
constexpr int64_t kLeastWorkerMemory = 8 * kMiB;

int UsableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

// A small budget takes fewer threads rather than starving each.
int ThreadsFor(const Job& job) {
  const int wanted = job.threads > 0 ? job.threads : UsableCores();
  if (job.memory <= 0) return wanted;
  return static_cast<int>(std::clamp<int64_t>(job.memory / kLeastWorkerMemory, 1, wanted));
}

bool IsWordLetter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

}  // namespace

Context::Context(Job job, Monitor monitor, Commons commons)
    : job_(std::move(job)),
      monitor_(std::move(monitor)),
      commons_(commons),
      options_(job_.options),
      threads_(ThreadsFor(job_)),
      worker_memory_(job_.memory > 0 ? job_.memory / threads_ : kDefaultWorkerMemory),
      forward_stop_(monitor_.stop, [this] { RequestStop(); }) {}

int64_t Context::batch_bytes() const { return std::min(kMiB, worker_memory_ / 16); }

std::stop_token Context::stop() const {
  const std::lock_guard lock(mutex_);
  return stop_.get_token();
}

arrow::Status Context::CheckStop() const {
  return stop().stop_requested() ? arrow::Status::Cancelled("stopped") : arrow::Status::OK();
}

void Context::RequestStop() {
  std::unique_lock lock(mutex_);
  const std::stop_source source = stop_;
  lock.unlock();  // The callbacks may use the context.
  source.request_stop();
}

void Context::Rearm() {
  const std::lock_guard lock(mutex_);
  if (!monitor_.stop.stop_requested()) stop_ = std::stop_source();
}

void Context::Notice(std::string_view message) {
  if (!monitor_.notice) return;
  std::string masked = Masked(message);
  const std::lock_guard lock(monitor_mutex_);
  if (std::ranges::count(noticed_, masked) > 0) return;
  monitor_.notice(noticed_.emplace_back(std::move(masked)));
}

void Context::Debug(std::string_view message) {
  if (!monitor_.debug) return;
  const std::string masked = Masked(message);
  const std::lock_guard lock(monitor_mutex_);
  monitor_.debug(masked);
}

void Context::ReportProgress(const Progress& progress) {
  const std::lock_guard lock(monitor_mutex_);
  if (monitor_.progress) monitor_.progress(progress);
}

void Context::Count(std::string_view what, int64_t amount) {
  const std::lock_guard lock(mutex_);
  counts_[std::string(what)] += amount;
}

std::map<std::string, int64_t> Context::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

arrow::Result<std::shared_ptr<SideFile>> Context::Side(
    std::string_view name, const std::function<arrow::Result<std::shared_ptr<SideFile>>()>& make) {
  const std::lock_guard lock(side_mutex_);
  if (const auto made = side_files_.find(name); made != side_files_.end()) return made->second;
  ARROW_ASSIGN_OR_RAISE(auto file, make());
  side_files_.emplace(name, file);
  return file;
}

arrow::Status Context::PublishSideFiles() {
  const std::lock_guard lock(side_mutex_);
  for (const auto& [name, file] : side_files_) ARROW_RETURN_NOT_OK(file->Publish());
  return arrow::Status::OK();
}

void Context::BeginAttempt() {
  const std::scoped_lock lock(side_mutex_, mutex_);
  counts_.clear();
  side_files_.clear();
}

void Context::AddSecret(std::string secret) {
  if (secret.empty()) return;
  const std::lock_guard lock(mutex_);
  secrets_.push_back(std::move(secret));
  // One secret may hold another.
  std::ranges::sort(secrets_, std::greater(), &std::string::size);
}

arrow::Status Context::Redact(const arrow::Status& status) const {
  return status.ok() ? status : status.WithMessage(Masked(status.message()));
}

std::string Context::Masked(std::string_view message) const {
  constexpr std::string_view kMask = "***";
  constexpr size_t kShortSecret = 6;
  std::string text(message);
  const std::lock_guard lock(mutex_);
  for (const std::string& secret : secrets_) {
    for (size_t at = 0; (at = text.find(secret, at)) != std::string::npos;) {
      // Masking a short secret inside other words would garble the message and give it away.
      const bool inside_word =
          (at > 0 && IsWordLetter(text[at - 1])) || IsWordLetter(text[at + secret.size()]);
      if (inside_word && secret.size() < kShortSecret) {
        ++at;
      } else {
        text.replace(at, secret.size(), kMask);
        at += kMask.size();
      }
    }
  }
  return text;
}

}  // namespace bowshot
