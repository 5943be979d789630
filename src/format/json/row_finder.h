#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Where rows begin and end. Nothing here checks what is inside a row.
namespace bowshot::json {

// Returns the length of the value that `text` begins with, going by brackets and quotes alone, or
// nothing if it may go on. A word ends with the text only if that is `whole`.
std::optional<size_t> ValueLength(std::string_view text, bool whole);

// Removes spaces and byte-order marks, which joined files have in their middle.
std::string_view SkipSpace(std::string_view text);

struct Found {
  size_t used = 0;       // The bytes that are dealt with, the row included.
  std::string_view row;  // Empty if there is no whole row in the text.
  std::string fault;     // Of the text at `used`. Nothing can be found after one.
};

// Finds the first line that is not blank.
Found FindLine(std::string_view text, bool at_end);

// Follows a value through any number of pieces of text.
class ValueScanner {
 public:
  // The first piece begins with a bracket or a quote. Returns where the value ends in this one.
  std::optional<size_t> Scan(std::string_view piece);

 private:
  bool Step(char c);

  int64_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

// Finds rows where line breaks mean nothing. They are the values of the text, or the elements of
// those that are arrays; or, given a path of keys, the elements of the array there in each value.
class StreamFinder {
 public:
  // `path` outlives the finder.
  explicit StreamFinder(std::span<const std::string> path) : path_(path) {}

  // Each text goes on from the last one's used bytes. `at_end`: nothing follows it.
  Found Find(std::string_view text, bool at_end);

  // For reading from the middle of a file: goes to where a row is about to begin, and says
  // whether the text so far has led to such a place.
  void JumpBeforeRow(bool in_array);
  bool IsBeforeRow(bool in_array) const;

  bool in_array() const { return in_array_; }
  // Whether a file may end after the text so far.
  bool IsClosed() const { return level_ == 0 && !in_array_; }

 private:
  // Each takes a little from the front of `text`, and returns false to end the search.
  bool AtTop(std::string_view& text, bool at_end, Found& found);
  bool InArray(std::string_view& text, bool at_end, Found& found);
  bool InObject(std::string_view& text, bool at_end, Found& found);
  bool AtMember(std::string_view& text, bool at_end, Found& found);
  bool TakeRow(std::string_view& text, bool at_end, Found& found);

  std::string Path() const;

  std::span<const std::string> path_;
  size_t level_ = 0;  // How many objects on the path are open.
  bool in_array_ = false;
  bool after_row_ = false;  // With no comma since.
  bool met_path_ = false;   // In this value of the text.
  std::optional<ValueScanner> skipping_;
};

}  // namespace bowshot::json
