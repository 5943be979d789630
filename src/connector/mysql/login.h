#pragma once

#include <memory>
#include <stop_token>
#include <string_view>

#include <arrow/result.h>

#include "connector/mysql/endpoint.h"

struct st_mysql;

namespace bowshot::mysql {

struct CloseHandle {
  void operator()(st_mysql* handle) const;
};
using Handle = std::unique_ptr<st_mysql, CloseHandle>;

// Connects and logs in. The server's certificate is checked before the password is used.
// The handle answers a request for a local file with an error, whatever file is named.
arrow::Result<Handle> LogIn(const Endpoint& endpoint, const std::stop_token& stop);

// Whether an error with this number may pass by itself. See Transient().
bool MayPass(unsigned int code);

// Has the handle answer requests for a local file from `*data`, which it consumes, or with an
// error again if `data` is null.
void ServeLocalData(st_mysql* handle, std::string_view* data);

}  // namespace bowshot::mysql
