#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace bowshot {

// Idle connections, kept from one stream of a replication for the next. Thread-safe.
class ConnectionPool {
 public:
  // Holds no lock, transaction or temporary table, and nothing of the Context that it last served.
  class Idle {
   public:
    virtual ~Idle() = default;
  };

  // `key` says all that makes two connections alike. Returns null if there is none.
  std::unique_ptr<Idle> Take(const std::string& key) {
    const std::lock_guard lock(mutex_);
    auto node = idle_.extract(key);
    return node ? std::move(node.mapped()) : nullptr;
  }

  void Give(const std::string& key, std::unique_ptr<Idle> connection) {
    const std::lock_guard lock(mutex_);
    idle_.emplace(key, std::move(connection));
  }

 private:
  std::mutex mutex_;
  std::multimap<std::string, std::unique_ptr<Idle>> idle_;
};

}  // namespace bowshot
