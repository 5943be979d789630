#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// The three seams through which a protocol plugs into a stream: an encoder, an ack model, and a
// function that opens the wire. A unit is the least that a server can acknowledge.
namespace bowshot::stream {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::milliseconds;

struct Error {
  enum class Kind {
    kRetryable,  // A new call may succeed.
    kRejected,   // The credentials were refused, and the next call will have new ones.
    kFatal,      // The server refused, or broke the protocol.
    kMisuse,     // The caller's fault. The stream goes on.
    kCancelled,
  };

  Kind kind;
  std::string message;
};

using Outcome = std::optional<Error>;  // Empty for success.

template <typename T>
using Result = std::variant<T, Error>;

// One message without its offset. Immutable, and owns its bytes.
struct Frame {
  std::shared_ptr<const char> data;
  size_t size = 0;
  int64_t units = 0;      // At least 1.
  int form = 0;           // For the encoder's own use.
  bool joinable = false;  // It may share a message with its neighbours.

  std::string_view bytes() const { return {data.get(), size}; }
};

using Frames = std::vector<Frame>;

class Encoder {
 public:
  virtual ~Encoder() = default;

  // Returns the bytes that go before a frame which is message `offset` of its call.
  virtual std::string Stamp(const Frame& frame, int64_t offset) const = 0;

  // Returns the frame without its first units. `units` is above 0 and below the frame's.
  virtual Result<Frames> DropUnits(const Frame& frame, int64_t units) const = 0;

  // Returns one frame for several joinable ones, or nothing to leave them apart. None of them has
  // ever been sent, so the new frame may count its units differently.
  virtual std::optional<Frame> Join(std::span<const Frame> /*frames*/) const { return {}; }
};

// What one call has sent. The units [durable_units, units) await an ack.
struct Outstanding {
  int64_t messages = 0;
  int64_t units = 0;
  int64_t durable_units = 0;
};

struct Ack {
  int64_t durable_units = 0;            // Of this call. A count that is not news is ignored.
  std::optional<Duration> close_after;  // The server wants the stream on a new call.
};

using AckModel = Result<Ack> (*)(std::string_view message, const Outstanding& outstanding);

// One call. Only Next() blocks, and only Wake() is thread-safe. Destruction cancels the call.
class Wire {
 public:
  struct Idle {};  // The deadline passed, or Wake() was called.
  struct Sent {};
  struct Received {
    std::string message;
  };
  struct Ended {
    Outcome error;
  };
  using Event = std::variant<Idle, Sent, Received, Ended>;

  virtual ~Wire() = default;

  // Neither may be called between a Send() and its Sent. With `more`, the caller promises a
  // further Send(), until which this one may be held back.
  virtual void Send(std::string_view head, const Frame& frame, bool more) = 0;
  virtual void CloseSend() = 0;

  virtual Event Next(Clock::time_point deadline) = 0;
  virtual void Wake() = 0;
};

struct OpenRequest {
  int64_t durable_units = 0;  // Over all earlier calls.
  Clock::time_point deadline;
  std::stop_token stop;
};

struct Opened {
  std::unique_ptr<Wire> wire;     // Past its handshake.
  std::optional<int64_t> resume;  // The server's own count of durable units, if it keeps one.
};

struct Protocol {
  std::shared_ptr<const Encoder> encoder;
  AckModel read_ack = nullptr;
  std::function<Result<Opened>(const OpenRequest&)> open;
};

}  // namespace bowshot::stream
