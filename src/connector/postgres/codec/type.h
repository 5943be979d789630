#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

namespace bowshot::postgres {

inline constexpr uint32_t kTextOid = 25;
inline constexpr uint32_t kInetOid = 869;
inline constexpr uint32_t kTextArrayOid = 1009;
inline constexpr uint32_t kTimeTzOid = 1266;

// A Postgres type, as far as it decides the encoding of values. A domain is its base type under
// another name.
struct Type {
  enum class Kind {
    kBool,
    kInt16,
    kInt32,
    kInt64,
    kOid,
    kFloat32,
    kFloat64,
    kNumeric,
    kText,  // Also enums, and whatever else is plain text on the wire.
    kJson,
    kJsonb,
    kBytes,
    kUuid,
    kDate,
    kTime,
    kTimestamp,
    kTimestampTz,
    kInterval,
    kArray,
    kComposite,
    kOther,  // Only the server understands its encoding.
  };
  struct Member;

  Kind kind = Kind::kOther;
  uint32_t oid = 0;           // Of the base type.
  uint32_t declared_oid = 0;  // Of the domain, if it is one. Arrays and composites embed it.
  int32_t modifier = -1;      // The "typmod": a length, or a precision and a scale.
  bool binary = true;         // It, and all that it holds, has a binary encoding.

  // As the server prints them, so they are safe in SQL.
  std::string name;       // "price"
  std::string base_name;  // "numeric(8,2)"
  std::string bare_name;  // "numeric"

  std::vector<Member> members;  // The element of an array, or the fields of a composite.

  const Type& element() const;
};

struct Type::Member {
  std::string name;
  Type type;
};

inline const Type& Type::element() const { return members.front().type; }

// Returns the kind of a type that is no array, composite, domain or enum.
Type::Kind KindOf(uint32_t oid);

// Whether a value's encoding means the same in every database.
bool IsPortable(const Type& type);

struct NumericBounds {
  int precision;
  int scale;
};

// Reads the modifier of a numeric that has one. The scale may be negative or exceed the precision.
NumericBounds BoundsOf(int32_t modifier);

// Returns the narrowest decimal that holds every number of a numeric type, or null if none does.
std::shared_ptr<arrow::DataType> DeclaredDecimal(const Type& numeric);

// Whether the type is, or holds, a numeric without a DeclaredDecimal().
bool HasOpenNumeric(const Type& type);

// Returns the type that values are decoded to, with `open_numeric` for each numeric that has no
// DeclaredDecimal(), and text for kOther.
std::shared_ptr<arrow::DataType> ArrowType(const Type& type,
                                           const std::shared_ptr<arrow::DataType>& open_numeric);

}  // namespace bowshot::postgres
