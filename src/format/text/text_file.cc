#include "format/text/text_file.h"

#include <algorithm>
#include <filesystem>

#include <arrow/buffer.h>

#include "core/context.h"
#include "core/error.h"
#include "core/strings.h"
#include "format/text/decoding.h"
#include "format/text/reject_file.h"
#include "format/text/text_options.h"

namespace bowshot {
namespace {

// A split's token is two edges and a space between. An edge is one of these and an offset.
constexpr char kExactEdge = '=';
constexpr char kRoughEdge = '~';

constexpr int64_t kLargestRowLimit = 1 << 30;
constexpr int64_t kLeastSplitBytes = 2 * FileBytes::kHeadBytes;
// Compressed text is taken to be so many times its size. This only sizes estimates.
constexpr int64_t kUsualRatio = 4;

// The reject file replaces what is at its path, once the data is published.
arrow::Status CheckRejectsPath(const std::string& path, const InputFile& file, const Job& job) {
  const auto resolved = [](const std::string& name) {
    std::error_code unreadable;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(name, unreadable),
                                             unreadable);
  };
  std::error_code missing;
  const auto status = std::filesystem::status(path, missing);
  if (path.empty() || (exists(status) && !is_regular_file(status))) {
    return UsageError("--rejects takes the path of a regular local file");
  }
  if (resolved(path) == resolved(file.name) || resolved(path) == resolved(job.target)) {
    return UsageError("--rejects names the source or the target. Give it a file of its own");
  }
  return arrow::Status::OK();
}

}  // namespace

std::optional<size_t> TextFile::AfterLineFeed(std::string_view text) {
  const size_t at = text.find('\n');
  return at == std::string_view::npos ? std::nullopt : std::optional(at + 1);
}

arrow::Result<std::unique_ptr<TextFile>> TextFile::Open(const InputFile& file,
                                                        const ReadRequest& request,
                                                        Context& context) {
  std::unique_ptr<TextFile> text(new TextFile(file, context));
  if (request.written) {
    text->max_row_bytes_ = kLargestRowLimit;
    return text;
  }
  const Options& options = context.options();
  text->encoding_ = options.Text(kEncoding);
  if (text->encoding_ && EqualIgnoringCase(*text->encoding_, "utf-8")) text->encoding_.reset();
  text->max_row_bytes_ = options.Number(kMaxRowBytes).value_or(text->max_row_bytes_);
  if (text->max_row_bytes_ > kLargestRowLimit) return UsageError("--max-row-bytes is at most 1GiB");
  text->rejects_path_ = options.Text(kRejects);
  if (text->rejects_path_) {
    ARROW_RETURN_NOT_OK(CheckRejectsPath(*text->rejects_path_, file, context.job()));
  }
  return text;
}

bool TextFile::seekable() const {
  return bytes_.file().compression == arrow::Compression::UNCOMPRESSED && !encoding_;
}

std::vector<Split> TextFile::Cut(int64_t begin, double expansion) const {
  const int64_t size = bytes_.file().size - begin;
  const auto arrow_bytes = static_cast<int64_t>(static_cast<double>(size) * expansion);
  // Sparse rows must not make splits so long that their readers' memory or the last one's time
  // tell.
  const int64_t segments = std::max(arrow_bytes, size / 8) / context_.segment_bytes() + 1;
  // All threads get the same number, and so finish together.
  const int64_t threads = context_.threads();
  const int64_t even = (segments + threads - 1) / threads * threads;
  const int64_t count = seekable() ? std::clamp<int64_t>(size / kLeastSplitBytes, 1, even) : 1;

  std::vector<Split> splits;
  for (int64_t i = 0; i < count; ++i) {
    const bool last = i + 1 == count;
    const int64_t end = last ? kEnd : begin + size / count * (i + 1);
    splits.push_back(MakeSplit(begin + size / count * i, i == 0, end, last, expansion));
  }
  return splits;
}

Split TextFile::Between(int64_t begin, int64_t end, double expansion) const {
  return MakeSplit(begin, true, end, true, expansion);
}

Split TextFile::MakeSplit(int64_t begin, bool begin_exact, int64_t end, bool end_exact,
                          double expansion) const {
  const InputFile& file = bytes_.file();
  const auto edge = [](int64_t offset, bool exact) {
    return (exact ? kExactEdge : kRoughEdge) + std::to_string(offset);
  };
  const bool compressed = file.compression != arrow::Compression::UNCOMPRESSED;
  const int64_t last = std::min(end, file.size);
  const int64_t text_bytes = compressed ? file.size * kUsualRatio : last - begin;
  return {
      edge(begin, begin_exact) + " " + edge(end, end_exact),
      seekable() ? "bytes " + std::to_string(begin) + " to " + std::to_string(last) : "all rows",
      std::max<int64_t>(static_cast<int64_t>(static_cast<double>(text_bytes) * expansion), 1)};
}

arrow::Result<TextFile::Edge> TextFile::FindEdge(std::string_view token, const FindRow& find) {
  const std::optional<int64_t> offset =
      token.empty() ? std::nullopt : ParseInteger(token.substr(1));
  if (!offset || *offset < 0) return arrow::Status::Invalid("not a split of this file");
  if (token.front() == kExactEdge) return Edge{*offset};

  ARROW_ASSIGN_OR_RAISE(FileBytes::Piece piece, bytes_.Seam(*offset));
  while (true) {
    const int64_t size = piece.bytes->size();
    if (const auto row = find(std::string_view(*piece.bytes))) {
      return Edge{*offset + static_cast<int64_t>(*row), std::move(piece)};
    }
    // Past the limit, the reader that meets this row refuses it. Until then it needs no end.
    if (*offset + size >= bytes_.file().size || size > max_row_bytes_) return Edge{kEnd};
    ARROW_ASSIGN_OR_RAISE(piece, bytes_.Read(*offset, std::min(4 * size, max_row_bytes_ + 1)));
  }
}

arrow::Result<TextReader> TextFile::Read(const Split& split, Purpose purpose, const FindRow& find) {
  const std::string_view token = split.token;
  const size_t space = token.find(' ');
  const auto begin = FindEdge(token.substr(0, space), find);
  ARROW_RETURN_NOT_OK(Within(name(), begin.status()));
  const auto end = FindEdge(token.substr(space + 1), find);
  ARROW_RETURN_NOT_OK(Within(name(), end.status()));
  if (begin->offset > end->offset) return GuessMissed(name() + ": a cut fell inside a row");

  ARROW_ASSIGN_OR_RAISE(TextReader reader, ReadBetween(*begin, *end));
  reader.fails_on_bad_row_ = purpose == Purpose::kCopy && !rejects_path_;
  if (purpose == Purpose::kCopy && rejects_path_) {
    ARROW_ASSIGN_OR_RAISE(reader.rejects_, RejectFile::Of(context_, *rejects_path_));
  }
  return reader;
}

arrow::Result<TextReader> TextFile::Look(int64_t begin) { return ReadBetween({begin}, {kEnd}); }

arrow::Result<TextReader> TextFile::ReadBetween(const Edge& begin, const Edge& end) {
  const InputFile& file = bytes_.file();
  const int64_t from = seekable() ? std::min(begin.offset, file.size) : 0;
  const int64_t to = std::min(end.offset, file.size);
  auto stream = bytes_.Stream(from, to, {begin.read, end.read});
  if (stream.ok()) stream = Decode(*stream, file.compression, encoding_);
  ARROW_RETURN_NOT_OK(Within(name(), stream.status()));
  TextReader reader(*this, *std::move(stream), from, seekable() ? to : kEnd);

  if (begin.offset == 0) {
    constexpr std::string_view kMark = "\xef\xbb\xbf";
    ARROW_RETURN_NOT_OK(reader.Read(kMark.size()));
    if (reader.view().starts_with("\xff\xfe") || reader.view().starts_with("\xfe\xff")) {
      return arrow::Status::Invalid(name(), ":1: ", TextReader::kNotUtf8);
    }
    if (reader.view().starts_with(kMark)) reader.Consume(kMark.size());
  }
  while (!seekable() && reader.offset() < begin.offset && !reader.at_end()) {
    ARROW_RETURN_NOT_OK(
        reader.Read(std::min<size_t>(reader.chunk_bytes_, begin.offset - reader.offset())));
    reader.Consume(reader.view().size());
  }
  return reader;
}

std::pair<int64_t, int64_t> TextFile::KnownLineBefore(int64_t offset) {
  const std::lock_guard lock(mutex_);
  return *std::prev(lines_.upper_bound(offset));
}

void TextFile::RememberLine(int64_t offset, int64_t line) {
  const std::lock_guard lock(mutex_);
  if (offset - lines_.rbegin()->first >= kLeastSplitBytes) lines_.emplace(offset, line);
}

}  // namespace bowshot
