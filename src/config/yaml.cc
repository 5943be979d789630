#include "config/yaml.h"

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>
#include <utility>

#include <yaml-cpp/yaml.h>

#include "core/error.h"
#include "core/strings.h"

namespace bowshot::config {
namespace {

constexpr int kMaxDepth = 50;
constexpr int kMaxNodes = 1'000'000;  // Aliases can multiply a small file.

// A key may be a URL, or "password:x" that lacks its space.
std::string ShownKey(const std::string& key) {
  const size_t mark = key.find_first_of(":=");
  return Quote(mark == std::string::npos ? key : key.substr(0, mark + 1) + "...");
}

class Converter {
 public:
  explicit Converter(const std::string& file) : file_(file) {}

  arrow::Result<Node> Convert(const YAML::Node& from, int depth) {
    Node node{.file = file_, .line = file_.starts_with("--") ? 0 : from.Mark().line + 1};
    if (depth > kMaxDepth || ++count_ > kMaxNodes) {
      return node.Problem("more than 50 levels or 1,000,000 values");
    }
    if (from.IsScalar()) {
      node.kind = Node::Kind::kScalar;
      node.text = from.Scalar();
    } else if (from.IsSequence()) {
      node.kind = Node::Kind::kList;
      for (const auto& item : from) {
        ARROW_ASSIGN_OR_RAISE(node.items.emplace_back(), Convert(item, depth + 1));
      }
    } else if (from.IsMap()) {
      node.kind = Node::Kind::kMap;
      ARROW_RETURN_NOT_OK(ConvertMembers(from, depth, node));
    }
    return node;
  }

 private:
  arrow::Status ConvertMembers(const YAML::Node& from, int depth, Node& map) {
    std::set<std::string> keys;
    std::vector<Node> merged;
    for (const auto& pair : from) {
      ARROW_ASSIGN_OR_RAISE(Node member, Convert(pair.second, depth + 1));
      member.key = pair.first.Scalar();
      if (member.line > 0 || map.line > 0) member.line = pair.first.Mark().line + 1;
      if (!keys.insert(member.key).second)
        return member.Problem(ShownKey(member.key) + " is given twice");
      if (member.key != "<<") {
        map.items.push_back(std::move(member));
      } else {
        merged = member.kind == Node::Kind::kList ? member.items : std::vector{member};
      }
    }
    for (Node& other : merged) {
      for (Node& member : other.items) {
        if (keys.insert(member.key).second) map.items.push_back(std::move(member));
      }
    }
    return arrow::Status::OK();
  }

  const std::string& file_;
  int count_ = 0;
};

std::string Subject(const Node& node) { return node.key.empty() ? "this" : node.key; }

}  // namespace

arrow::Result<Node> Node::Parse(const std::string& yaml, const std::string& file) {
  try {
    return Converter(file).Convert(YAML::Load(yaml), 0);
  } catch (const YAML::Exception& error) {
    return Node{.file = file, .line = error.mark.line + 1}.Problem("not valid YAML: " + error.msg);
  }
}

arrow::Result<Node> Node::Load(const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const auto text, ReadFile(path));
  return Parse(text, path);
}

const Node& Node::operator[](std::string_view name) const {
  static const Node missing;
  const auto found = std::ranges::find(items, name, &Node::key);
  return found == items.end() ? missing : *found;
}

void Node::Set(Node member) {
  kind = Kind::kMap;
  const auto found = std::ranges::find(items, member.key, &Node::key);
  (found == items.end() ? items.emplace_back() : *found) = std::move(member);
}

arrow::Result<std::string> Node::Text() const {
  if (kind == Kind::kScalar || is_null()) return text;
  return Problem(Subject(*this) + " takes one value. One that begins with { or [ needs quotes");
}

arrow::Result<bool> Node::Flag() const {
  const std::string word = Lower(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0" || is_null()) return false;
  return Problem(Subject(*this) + " takes true or false");
}

arrow::Result<std::vector<std::string>> Node::Texts() const {
  if (kind == Kind::kMap) return Problem(Subject(*this) + " takes a list");
  if (kind == Kind::kScalar) return std::vector{text};
  std::vector<std::string> texts;
  for (const Node& item : items) {
    ARROW_ASSIGN_OR_RAISE(texts.emplace_back(), item.Text());
  }
  return texts;
}

arrow::Status Node::ExpectMap() const {
  if (kind == Kind::kMap || is_null()) return arrow::Status::OK();
  return Problem(Subject(*this) + " takes keys with values");
}

arrow::Status Node::CheckKeys(std::span<const std::string> known) const {
  ARROW_RETURN_NOT_OK(ExpectMap());
  for (const Node& member : items) {
    if (std::ranges::count(known, member.key) > 0) continue;
    const auto nearest = Nearest(member.key, known);
    return member.Problem(
        "there is no key " + ShownKey(member.key) + " here. " +
        (nearest ? "Did you mean " + *nearest + "?" : "The keys are " + Join(known, ", ")));
  }
  return arrow::Status::OK();
}

arrow::Status Node::Problem(const std::string& message) const {
  return UsageError(file.empty() ? message : Place() + ": " + message);
}

std::string Node::Place() const { return line > 0 ? file + ":" + std::to_string(line) : file; }

Node Given(std::string key, std::string text) {
  return {.kind = Node::Kind::kScalar, .key = std::move(key), .text = std::move(text)};
}

arrow::Result<std::string> ReadFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return UsageError(SystemError("reading " + path).message());
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

}  // namespace bowshot::config
