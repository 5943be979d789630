#include "format/parquet/codec/snappy.h"

#include <random>

#include <arrow/memory_pool.h>
#include <arrow/util/compression.h>

#include "testing.h"

namespace bowshot::parquet_format {
namespace {

// Mixes noise with repeats at every distance, some of which overlap themselves.
std::vector<uint8_t> Compressible(std::mt19937& random) {
  std::vector<uint8_t> bytes = {0};
  const size_t longest = 1 << random() % 10;
  for (size_t size = random() % 3000; bytes.size() < size;) {
    const size_t distance = random() % 3 == 0 ? 0 : 1 + (random() >> random() % 32) % bytes.size();
    for (size_t count = random() % longest + 1; count > 0; --count) {
      bytes.push_back(distance == 0 ? random() : bytes[bytes.size() - distance]);
    }
  }
  return bytes;
}

TEST(Snappy, AcceptsAndRefusesWhatTheLibraryDoes) {
  const auto library = Must(arrow::util::Codec::Create(arrow::Compression::SNAPPY));
  std::mt19937 random(1);
  std::vector<uint8_t> scratch(1 << 18);
  for (int round = 0; round < 3000; ++round) {
    const std::vector<uint8_t> plain = Compressible(random);
    const int64_t size = Must(
        library->Compress(std::ssize(plain), plain.data(), std::ssize(scratch), scratch.data()));
    std::vector<uint8_t> packed(scratch.begin(), scratch.begin() + size);
    if (round % 2 == 1) packed[random() % size] ^= 1 << random() % 8;

    const auto expected =
        library->Decompress(size, packed.data(), std::ssize(scratch), scratch.data());
    Bytes out(arrow::system_memory_pool());
    const arrow::Status status = Guarded([&] {
      DecompressSnappy(packed, out);
      return arrow::Status::OK();
    });
    ASSERT_EQ(status.ok(), expected.ok()) << round;
    ASSERT_TRUE(!status.ok() ||
                std::ranges::equal(out.span(), std::span(scratch).first(*expected)));
  }
}

}  // namespace
}  // namespace bowshot::parquet_format
