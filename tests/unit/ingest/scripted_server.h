#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <grpc/status.h>

namespace bowshot {

// One call, which the test's thread answers step by step. Each step throws after a minute.
class ScriptedCall {
 public:
  virtual ~ScriptedCall() = default;

  virtual std::optional<std::string> Read() = 0;  // Nothing once the client has closed or gone.
  virtual void Write(std::string_view message) = 0;
  virtual void Finish(grpc_status_code code, std::string_view message = "",
                      std::string_view details = "") = 0;

  std::string method;
  std::map<std::string, std::string> headers;
};

// A gRPC server on loopback that takes any method. Its calls must be destroyed first.
class ScriptedServer {
 public:
  static std::unique_ptr<ScriptedServer> Start();
  virtual ~ScriptedServer() = default;

  virtual std::unique_ptr<ScriptedCall> Accept() = 0;

  std::string address;
};

}  // namespace bowshot
