#include "connector/file/remote/range_cache.h"

#include <algorithm>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "testing.h"

namespace bowshot::files {
namespace {

TEST(RangeCache, FetchesNoByteTwiceWhateverThreadsRead) {
  for (const int size : {1, 5'000, 600'000}) {
    std::string content(size, '\0');
    std::ranges::generate(content, std::mt19937(size));
    std::mutex mutex;
    std::vector<bool> fetched(size);
    const auto fetch = [&](int64_t start, int64_t length, uint8_t* out) {
      const std::lock_guard lock(mutex);
      EXPECT_EQ(std::count(fetched.begin() + start, fetched.begin() + start + length, true), 0);
      std::fill_n(fetched.begin() + start, length, true);
      std::copy_n(content.data() + start, length, out);
      return arrow::Status::OK();
    };
    const InputFile input = std::make_shared<RangeCache>()->Input("file", size, fetch);

    const auto read_at_random = [&](int seed) {
      std::mt19937 random(seed);
      const auto file = Must(input.open());
      for (int i = 0; i < 200; ++i) {
        const size_t start = random() % (size + 1);
        const size_t length = random() % 9'000;
        EXPECT_TRUE(Must(file->ReadAt(start, length))->ToString() == content.substr(start, length));
      }
    };
    std::vector<std::jthread> threads(4);
    for (int seed = 0; auto& thread : threads) thread = std::jthread(read_at_random, ++seed);
  }
}

TEST(RangeCache, KeepsNothingOfAFailedFetch) {
  int calls = 0;
  const auto fetch = [&](int64_t, int64_t length, uint8_t* out) {
    std::fill_n(out, length, ++calls == 1 ? '?' : 'x');
    return calls == 1 ? arrow::Status::IOError("lost") : arrow::Status::OK();
  };
  const auto file = Must(std::make_shared<RangeCache>()->Input("file", 3, fetch).open());
  EXPECT_EQ(ErrorOf(file->ReadAt(0, 3)), "lost");
  EXPECT_EQ(Must(file->ReadAt(1, 2))->ToString(), "xx");
}

}  // namespace
}  // namespace bowshot::files
