#include "ingest/server/server.h"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include <arpa/inet.h>
#include <grpc/status.h>

#include "core/context.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/strings.h"
#include "core/text/validate.h"
#include "ingest/server/http.h"
#include "ingest/server/intake.h"
#include "ingest/server/tokens.h"
#include "ingest/wire/names.h"
#include "ingest/wire/schema_mismatch.h"

namespace bowshot::server {
namespace {

// Clients give up on all of these but the last two.
grpc_status_code CodeOf(const arrow::Status& status) {
  if (status.ok()) return GRPC_STATUS_OK;
  if (status.IsInvalid() || status.IsTypeError()) return GRPC_STATUS_INVALID_ARGUMENT;
  if (status.IsKeyError()) return GRPC_STATUS_NOT_FOUND;
  if (status.IsCapacityError()) return GRPC_STATUS_OUT_OF_RANGE;
  if (status.IsNotImplemented()) return GRPC_STATUS_UNIMPLEMENTED;
  return status.IsOutOfMemory() ? GRPC_STATUS_RESOURCE_EXHAUSTED : GRPC_STATUS_UNAVAILABLE;
}

// It travels twice in the trailers, once with three bytes for each one. Clients may refuse trailers
// above 8 KiB, and text that is not UTF-8.
std::string MessageOf(const arrow::Status& status) {
  constexpr size_t kLongest = 1500;
  const std::string message = status.message().substr(0, kLongest);
  return message.substr(0, text::FindInvalidUtf8(message).value_or(kLongest));
}

arrow::Status WithoutExceptions(const std::function<arrow::Status()>& work) {
  Context context({.threads = 1});
  return RunTogether(context, 1, [&](int) { return work(); });
}

arrow::Status Answer(Call& call, Shared& shared) {
  const bool put = call.method() == wire::kDoPutMethod;
  if (!put && call.method() != wire::kEphemeralMethod)
    return arrow::Status::NotImplemented("only DoPut and EphemeralStream are served");
  // The official clients wait for these before they send.
  ARROW_RETURN_NOT_OK(call.SendHeaders());
  Intake intake(call, shared);
  const arrow::Status status =
      WithoutExceptions([&] { return put ? ServePut(intake) : ServeRecords(intake); });
  return status & intake.Finish();
}

// The calls that are running, each on a thread of its own.
class Calls {
 public:
  Calls(const Settings& settings, Shared& shared, Metrics& metrics)
      : settings_(settings), shared_(shared), metrics_(metrics) {}

  void Start(std::unique_ptr<Call> call) {
    if (!IsAuthorized(settings_, call->Header(wire::kAuthorizationHeader))) {
      return Refuse(*call, GRPC_STATUS_UNAUTHENTICATED, "the token is missing, wrong or expired");
    }
    if (metrics_.streams >= settings_.max_streams)
      return Refuse(*call, GRPC_STATUS_RESOURCE_EXHAUSTED, "the server has its limit of streams");
    ++metrics_.streams;
    const std::lock_guard lock(mutex_);
    running_.remove_if([](const Running& running) { return !running.call; });
    Running& running = running_.emplace_back(Running{std::move(call)});
    running.thread = std::jthread([this, &running] { Run(running); });
  }

  // Gives clients their time to move on, then ends the calls that are left.
  void Drain() {
    std::unique_lock lock(mutex_);
    ended_.wait_for(lock, std::chrono::milliseconds(kRotationMs),
                    [&] { return metrics_.streams == 0; });
    for (const Running& running : running_) {
      if (running.call) running.call->Cancel();
    }
    ended_.wait(lock, [&] { return metrics_.streams == 0; });
    running_.clear();
  }

 private:
  struct Running {
    std::unique_ptr<Call> call;  // Null once it has ended.
    std::jthread thread;
  };

  void Refuse(Call& call, grpc_status_code code, const std::string& message) {
    ++metrics_.streams_failed;
    call.Finish(code, message, "");
  }

  void Run(Running& running) {
    const arrow::Status status = Answer(*running.call, shared_);
    if (!status.ok()) ++metrics_.streams_failed;
    const std::string message = MessageOf(status);
    const std::string causes = MismatchCauses(status);
    running.call->Finish(CodeOf(status), message,
                         causes.empty() ? "" : wire::EncodeSchemaMismatch(message, causes));
    const std::lock_guard lock(mutex_);
    running.call.reset();
    --metrics_.streams;
    ended_.notify_all();
  }

  const Settings& settings_;
  Shared& shared_;
  Metrics& metrics_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::list<Running> running_;
};

arrow::Status Check(const Settings& settings) {
  if (settings.certificate.empty() != settings.private_key.empty())
    return UsageError("give both --tls-cert and --tls-key");
  if (settings.client_id.empty() != settings.client_secret.empty())
    return UsageError("set both BOWSHOT_CLIENT_ID and BOWSHOT_CLIENT_SECRET");
  if (!settings.client_id.empty() && !settings.http)
    return UsageError("clients get their tokens over HTTP: give --http HOST:PORT");
  const bool local =
      settings.listen.IsLoopback() && (!settings.http || settings.http->IsLoopback());
  if (local || (!settings.certificate.empty() && !settings.client_id.empty()))
    return arrow::Status::OK();
  return UsageError(
      "an address other than loopback needs --tls-cert, --tls-key, BOWSHOT_CLIENT_ID and "
      "BOWSHOT_CLIENT_SECRET");
}

}  // namespace

arrow::Result<Address> Address::Parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  const int64_t port = ParseInteger(text.substr(colon + 1)).value_or(-1);
  if (colon == std::string_view::npos || port < 0 || port > 65'535)
    return UsageError("an address is HOST:PORT, not " + Quote(text));
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return Address{host.empty() || host == "localhost" ? "127.0.0.1" : std::string(host),
                 static_cast<int>(port)};
}

bool Address::IsLoopback() const {
  in_addr address{};
  return host == "::1" || (inet_pton(AF_INET, host.c_str(), &address) == 1 &&
                           ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

std::string Address::ToString() const {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" +
         std::to_string(port);
}

arrow::Status Serve(const Settings& settings, Destination& destination, const std::stop_token& stop,
                    const std::function<void(std::string_view)>& say) {
  ARROW_RETURN_NOT_OK(Check(settings));
  Metrics metrics;
  std::mutex say_mutex;
  const Say say_in_turn = [&](std::string_view message) {
    const std::lock_guard lock(say_mutex);
    say(message);
  };
  Tables tables(settings, destination, metrics, say_in_turn);
  ARROW_RETURN_NOT_OK(WithoutExceptions([&] { return tables.Open(); }));
  ARROW_ASSIGN_OR_RAISE(const auto listener, Listener::Open(settings));
  ARROW_ASSIGN_OR_RAISE(const auto http, settings.http ? HttpEndpoints::Open(settings, metrics)
                                                       : std::unique_ptr<HttpEndpoints>());
  const bool tls = !settings.certificate.empty();
  say(std::string("Listening on ") + (tls ? "grpc+tls://" : "grpc://") +
      Address{settings.listen.host, listener->port()}.ToString() +
      (http ? std::string(" and ") + (tls ? "https://" : "http://") +
                  Address{settings.http->host, http->port()}.ToString()
            : ""));

  // Half the budget is for messages, each of which is held as it came and in one piece.
  Shared shared{tables,
                std::counting_semaphore<>(
                    std::max<int64_t>(1, settings.memory / 2 / (2 * wire::kMaxMessageBytes))),
                stop};
  Calls calls(settings, shared, metrics);
  {
    const std::jthread publisher([&](const std::stop_token& done) { tables.KeepPublishing(done); });
    const std::stop_callback close(stop, [&] {
      metrics.draining = true;
      listener->Close();
    });
    while (auto call = listener->Accept()) calls.Start(std::move(call));
    calls.Drain();
  }
  return tables.PublishAll();
}

}  // namespace bowshot::server
