#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/text/guess.h"
#include "format/json/key_index.h"
#include "format/json/token.h"

namespace bowshot::json {

// All that was seen at one place in the rows: the kinds of values, and the shapes inside them. A
// shape of depth 0 is that of the rows themselves. Its size is bounded, however many keys it meets.
class Shape {
 public:
  explicit Shape(int depth = 0) : depth_(depth) {}

  void Observe(const Token& value);
  // Gives the rows this key even if there are none.
  void Expect(std::string_view key) { Member(key, 0); }
  // Adds what a later part of the file has shown.
  void Merge(Shape&& later);

  // Fails once the rows have more columns or fields than the limits.
  arrow::Status CheckWidth() const;

  // Returns the type that holds every value exactly. Says in `notes` what has to be JSON text and
  // why, calling this place `name`.
  std::shared_ptr<arrow::DataType> Type(const std::string& name,
                                        std::vector<std::string>& notes) const;

  // Whether Type() is a struct, of these members in the order of their first appearance.
  bool IsStruct() const;
  const KeyIndex& keys() const { return keys_; }
  const Shape& member(size_t number) const { return inner_[number]; }

 private:
  void ObserveString(std::string_view text);
  void ObserveArray(const Token& array);
  void ObserveObject(const Token& object);

  // Returns false, and drops what is inside, if the values have to be JSON text from now on.
  bool AddKinds(uint8_t kinds);
  void GiveUp(std::string_view reason);
  // Applies a change to an inner shape, and keeps the fields within their limit. Returns whether
  // this shape still has inner ones.
  template <typename Change>
  bool Update(size_t number, Change change);
  void Shed();
  size_t Member(std::string_view key, size_t likely);
  bool IsTooWide() const;

  // Returns null, and the reason, where only JSON text will do.
  std::shared_ptr<arrow::DataType> ScalarType(std::string& reason) const;

  int depth_;
  uint8_t kinds_ = 0;
  std::string_view given_up_;  // Why, or empty.

  TypeGuess numbers_;
  TypeGuess strings_;
  bool has_other_strings_ = false;  // Than those that stand for NaN and the infinities.

  KeyIndex keys_;
  std::vector<Shape> inner_;  // One for each key, or one for the elements of arrays.
  int64_t fields_ = 0;        // Keys at all depths.
  int64_t objects_ = 0;       // That have members.
  int64_t members_ = 0;
};

}  // namespace bowshot::json
