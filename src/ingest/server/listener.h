#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "ingest/server/server.h"

// gRPC, as calls that carry bytes.
namespace bowshot::server {

// One thread may receive while another sends. Destroying a call that is not finished cancels it.
class Call {
 public:
  virtual ~Call() = default;

  virtual std::string_view method() const = 0;
  virtual std::string Header(std::string_view name) const = 0;  // Empty if it was not sent.

  // Asks for the next message, and returns whether Receive() would now return at once.
  virtual bool Await(std::chrono::microseconds patience) = 0;

  // Returns null at the end. The message ends on an aligned address, as an IPC body then begins.
  virtual arrow::Result<std::shared_ptr<arrow::Buffer>> Receive() = 0;

  virtual arrow::Status SendHeaders() = 0;
  virtual arrow::Status Send(std::string_view message) = 0;

  // `code` is gRPC's. Call when no Send() is running.
  virtual void Finish(int code, const std::string& message, const std::string& details) = 0;

  // From any thread. Ends whatever is blocked.
  virtual void Cancel() = 0;
};

class Listener {
 public:
  static arrow::Result<std::unique_ptr<Listener>> Open(const Settings& settings);

  // Every call must be gone.
  virtual ~Listener() = default;

  virtual int port() const = 0;

  // Blocks. Returns null after Close().
  virtual std::unique_ptr<Call> Accept() = 0;

  // From any thread. Takes no further calls, and leaves those that are running.
  virtual void Close() = 0;
};

}  // namespace bowshot::server
