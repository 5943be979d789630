#include "format/csv/spelling.h"

#include <algorithm>
#include <array>

#include "core/strings.h"
#include "core/text/cursor.h"
#include "core/text/print.h"

namespace bowshot::csv {
namespace {

using text::Cursor;
using text::IsDigit;

constexpr std::string_view kNoBreakSpace = "\u00a0";
constexpr std::string_view kNarrowSpace = "\u202f";
constexpr std::string_view kMinusSign = "\u2212";

std::string_view WithoutPadding(std::string_view value) {
  for (size_t before = 0; before != value.size();) {
    before = value.size();
    for (const std::string_view space : {std::string_view(" "), kNoBreakSpace}) {
      if (value.starts_with(space)) value.remove_prefix(space.size());
      if (value.ends_with(space)) value.remove_suffix(space.size());
    }
  }
  return value;
}

// Copies groups of three digits, each after the same separator, and returns whether there were any.
bool TakeGroups(Cursor& in, char mark, TextBuffer& out) {
  const std::string_view separators[] = {mark == ',' ? "." : ",", " ",         "'", "\u2019",
                                         kNoBreakSpace,           kNarrowSpace};
  for (const std::string_view separator : separators) {
    bool any = false;
    for (Cursor ahead = in; ahead.Take(separator); in = ahead, any = true) {
      const std::string_view group = ahead.TakeWhile(IsDigit);
      if (group.size() != 3) break;
      out.Append(group);
    }
    if (any) return true;
  }
  return false;
}

// Takes a value that has groups of three digits.
bool MayBeAddress(std::string_view value) {
  Cursor in(value);
  for (int part = 0; part < 4; ++part) {
    if (part > 0 && !in.Take('.')) return false;
    const std::string_view digits = in.TakeWhile(IsDigit);
    if (digits.size() == 3 && digits > "255") return false;
  }
  return in.done();
}

bool RespellNumber(std::string_view value, char mark, uint8_t& clues, TextBuffer& out) {
  const bool bracketed = value.starts_with('(') && value.ends_with(')');
  const bool accounting = bracketed || value.ends_with('-');
  Cursor in(value.substr(bracketed, value.size() - bracketed - accounting));
  if (accounting || in.Take('-') || in.Take(kMinusSign)) {
    out.Append('-');
  } else if (in.Take('+')) {
    out.Append('+');
  }
  const std::string_view first = in.TakeWhile(IsDigit);
  out.Append(first);
  if (!first.empty() && first.size() <= 3 && first.front() != '0' && TakeGroups(in, mark, out)) {
    clues |= Respelled::kGroups;
    if (!MayBeAddress(value)) clues |= Respelled::kAmount;
  }
  if (in.Take(mark)) {
    clues |= Respelled::kDecimalMark;
    out.Append('.');
    out.Append(in.TakeWhile(IsDigit));
  }
  // (1) and 12- may be footnotes or codes.
  if (accounting && clues == 0) return false;
  if (clues == 0) clues = Respelled::kBareWhole;
  out.Append(in.rest());  // An exponent, or NaN.
  return in.rest().find_first_of(".,") == std::string_view::npos;
}

bool IsLetter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

// One of the three parts of a date.
struct DatePart {
  int64_t number = 0;
  size_t digits = 0;  // 0 for a month's name.
};

bool TakeDatePart(Cursor& in, DatePart& part) {
  constexpr std::array<std::string_view, 12> kMonths = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  const size_t before = in.rest().size();
  if (in.TakeNumber(1, 4, part.number)) {
    part.digits = before - in.rest().size();
    return true;
  }
  const std::string_view word = in.TakeWhile(IsLetter);
  const auto month = std::ranges::find_if(kMonths, [word](std::string_view name) {
    const bool usual = word.size() == 3 || (word.size() == 4 && name == "september");
    return EqualIgnoringCase(word, usual ? name.substr(0, word.size()) : name);
  });
  part.number = month - kMonths.begin() + 1;
  return month != kMonths.end();
}

std::string_view TakeDateSeparator(Cursor& in) {
  for (const std::string_view separator : {", ", ". ", "/", "-", ".", " "}) {
    if (in.Take(separator)) return separator;
  }
  return {};
}

struct Date {
  DatePart year;
  DatePart month;
  DatePart day;
};

std::optional<Date> TakeDate(Cursor& in, bool day_first, bool named, uint8_t& clues) {
  DatePart a;
  DatePart b;
  DatePart c;
  if (!TakeDatePart(in, a)) return std::nullopt;
  const std::string_view separator = TakeDateSeparator(in);
  if (separator.empty() || !TakeDatePart(in, b)) return std::nullopt;
  const std::string_view second_separator = TakeDateSeparator(in);
  if (second_separator.empty() || !TakeDatePart(in, c) || c.digits == 0) return std::nullopt;

  if (a.digits == 0) return Date{c, a, b};
  if (b.digits == 0) return a.digits == 4 ? Date{a, b, c} : Date{c, b, a};
  if (separator != second_separator || separator == " " || separator == ", ") return std::nullopt;
  const bool dotted = separator.front() == '.';
  if (a.digits == 4) {
    // 2024.1.3 is more likely a version.
    if (dotted && b.digits + c.digits != 4) return std::nullopt;
    return Date{a, b, c};
  }
  // Those who write points put the day first, which says nothing about dates with slashes.
  if (dotted && !named) return Date{c, b, a};
  if (a.number != b.number) clues |= Respelled::kOrder;
  return day_first ? Date{c, b, a} : Date{c, a, b};
}

// Copies a time and its zone, and turns AM and PM into hours.
bool RespellTime(Cursor& in, TextBuffer& out) {
  int64_t hours = 0;
  if (!(in.Take(", ") || in.Take(' ') || in.Take('T')) || !in.TakeNumber(1, 2, hours)) return false;
  const std::string_view rest =
      in.TakeWhile([](char c) { return IsDigit(c) || c == ':' || c == '.'; });
  Cursor ahead = in;
  if (!ahead.Take(' ')) ahead.Take(kNarrowSpace);
  const bool afternoon = ahead.Take("PM") || ahead.Take("pm");
  if (afternoon || ahead.Take("AM") || ahead.Take("am")) {
    if (hours < 1 || hours > 12) return false;
    hours = hours % 12 + (afternoon ? 12 : 0);
    in = ahead;
  }
  out.Append(' ');
  out.Commit(text::PrintInt64(hours, out.Reserve(2)));
  out.Append(rest);
  out.Append(in.rest());
  return true;
}

bool RespellDate(std::string_view value, bool day_first, bool named, uint8_t& clues,
                 TextBuffer& out) {
  Cursor in(value);
  const std::optional<Date> date = TakeDate(in, day_first, named, clues);
  if (!date || date->day.digits - 1 >= 2 || date->month.digits > 2) return false;
  int64_t year = date->year.number;
  if (date->year.digits == 2 && named) {
    year += year < 69 ? 2000 : 1900;
  } else if (date->year.digits != 4) {
    return false;
  }
  const auto month = static_cast<unsigned>(date->month.number);
  const auto day = static_cast<unsigned>(date->day.number);
  if (month < 1 || month > 12 || day < 1 || day > text::DaysInMonth(year, month)) return false;
  out.Commit(text::PrintDate(text::DaysOf({year, month, day}), out.Reserve(10)));
  return in.done() || RespellTime(in, out);
}

bool RespellBare(std::string_view value, Spelling spelling, bool named, uint8_t& clues,
                 TextBuffer& out) {
  switch (spelling) {
    case Spelling::kPoint:
    case Spelling::kComma:
      return RespellNumber(value, spelling == Spelling::kPoint ? '.' : ',', clues, out);
    case Spelling::kDayFirst:
    case Spelling::kMonthFirst:
      return RespellDate(value, spelling == Spelling::kDayFirst, named, clues, out);
    case Spelling::kUnordered:
      return RespellDate(value, /*day_first=*/true, named, clues, out) && clues == 0;
    default:
      out.Append(value);
      return true;
  }
}

}  // namespace

std::optional<Respelled> Respell(std::string_view value, Spelling spelling, bool named,
                                 TextBuffer& out) {
  if (value.empty()) return std::nullopt;
  if (spelling != Spelling::kPlain) value = WithoutPadding(value);
  Respelled respelled;
  if (value.empty()) return respelled;
  const size_t start = out.size();
  if (!RespellBare(value, spelling, named, respelled.clues, out)) {
    out.Truncate(start);
    return std::nullopt;
  }
  respelled.text = out.view().substr(start);
  return respelled;
}

}  // namespace bowshot::csv
