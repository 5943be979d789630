#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/result.h>

namespace bowshot {
class Context;
}

namespace bowshot::files {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

// As open(2), but not inherited by child processes. New files get the usual permissions.
Descriptor OpenPath(const std::string& path, int flags);

// Writes all of `bytes` at `offset`. `name` is for the message.
arrow::Status WriteAt(int descriptor, int64_t offset, std::string_view bytes,
                      std::string_view name);

// Blocks until poll(2) reports `events` or an error on the descriptor, or the run is stopped.
arrow::Status WaitFor(int descriptor, short events, const Context& context);

// Paths here are separated by "/", in every store.
std::string JoinPath(std::string_view folder, std::string_view name);
std::vector<std::string_view> SplitPath(std::string_view path);
std::string WithoutLastSlash(std::string_view path);  // But "/" stays.
std::string_view BaseName(std::string_view path);
// Empty for a path of one name.
std::string_view Parent(std::string_view path);

}  // namespace bowshot::files
