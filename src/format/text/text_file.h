#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/result.h>

#include "core/source.h"
#include "format/format.h"
#include "format/text/file_bytes.h"
#include "format/text/text_reader.h"

namespace bowshot {

// A file as text: decompressed, decoded to UTF-8, without its byte-order mark, and cut into splits.
// Its errors name the file. Thread-safe.
class TextFile {
 public:
  // Guess types from the rows that begin before this offset. A remote file keeps its first bytes,
  // so the sample is not fetched twice.
  static constexpr int64_t kSampleBytes = 512 << 10;
  static constexpr int64_t kEnd = std::numeric_limits<int64_t>::max();

  enum class Purpose {
    kLook,  // For a sample or a survey: bad rows are skipped in silence.
    kCopy,
  };

  // Given text that begins anywhere, returns where a row begins in it, or nothing if it needs more.
  using FindRow = std::function<std::optional<size_t>(std::string_view)>;
  static std::optional<size_t> AfterLineFeed(std::string_view text);

  // Reads the options of text_options.h, and nothing of the file.
  static arrow::Result<std::unique_ptr<TextFile>> Open(const InputFile& file,
                                                       const ReadRequest& request,
                                                       Context& context);

  const std::string& name() const { return bytes_.file().name; }
  int64_t size() const { return bytes_.file().size; }  // As stored.
  Context& context() const { return context_; }
  int64_t max_row_bytes() const { return max_row_bytes_; }
  // Whether reading can begin anywhere: the file is neither compressed nor to be decoded.
  bool seekable() const;

  // Cuts the text from the row at `begin` into splits of about Context::segment_bytes(), given the
  // Arrow bytes for each byte of text. The cuts fall anywhere: Read() moves each to a row's start.
  // A file that is not seekable() has one split.
  std::vector<Split> Cut(int64_t begin, double expansion) const;
  // A split whose ends are known to lie between rows. `end` is kEnd unless the file is seekable().
  Split Between(int64_t begin, int64_t end, double expansion) const;

  // Two neighbouring splits agree on their common edge, since `find` sees the same text for both.
  // Returns GuessMissed() if its answers are out of order.
  arrow::Result<TextReader> Read(const Split& split, Purpose purpose,
                                 const FindRow& find = AfterLineFeed);
  // Only looks, from `begin` to the end.
  arrow::Result<TextReader> Look(int64_t begin = 0);

 private:
  friend class TextReader;

  struct Edge {
    int64_t offset = 0;
    FileBytes::Piece read;  // What was read to find it.
  };

  TextFile(const InputFile& file, Context& context) : bytes_(file), context_(context) {}

  Split MakeSplit(int64_t begin, bool begin_exact, int64_t end, bool end_exact,
                  double expansion) const;
  arrow::Result<Edge> FindEdge(std::string_view token, const FindRow& find);
  arrow::Result<TextReader> ReadBetween(const Edge& begin, const Edge& end);

  // The offsets whose lines are known, so that no reader has to count from the top again.
  std::pair<int64_t, int64_t> KnownLineBefore(int64_t offset);
  void RememberLine(int64_t offset, int64_t line);

  FileBytes bytes_;
  Context& context_;
  std::optional<std::string> encoding_;
  std::optional<std::string> rejects_path_;
  int64_t max_row_bytes_ = 64 << 20;

  std::mutex mutex_;
  std::map<int64_t, int64_t> lines_ = {{0, 1}};
};

}  // namespace bowshot
