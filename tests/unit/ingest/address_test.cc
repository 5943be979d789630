#include "ingest/client/address.h"

#include <gmock/gmock.h>

namespace bowshot::ingest {
namespace {

// This decides where credentials may go without TLS.
TEST(Address, OnlyLiteralLoopbackHostsAreLoopback) {
  for (const char* address : {"127.0.0.1:8815", "127.9.9.9", "LocalHost:1", "[::1]:443", "[::1]"}) {
    EXPECT_TRUE(IsLoopback(address)) << address;
  }
  for (const char* address : {"", "128.0.0.1:1", "127.0.0.1.example:1", "localhost.example",
                              "localhost:1@example", "127.0.0.1:0", "127.0.0.1:65536", "[::2]:1"}) {
    EXPECT_FALSE(IsLoopback(address)) << address;
  }
}

}  // namespace
}  // namespace bowshot::ingest
