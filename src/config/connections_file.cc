#include "config/connections_file.h"

#include <cstdio>
#include <filesystem>
#include <sstream>
#include <vector>

#include <sys/stat.h>
#include <unistd.h>

#include "config/connection.h"
#include "core/error.h"
#include "core/json_text.h"
#include "core/strings.h"

namespace bowshot::config {
namespace {

namespace fs = std::filesystem;

struct Document {
  std::vector<std::string> lines;
  Node root;

  const Node& Entry(const std::string& name) const {
    for (const Node& entry : root["connections"].items) {
      if (EqualIgnoringCase(entry.key, name)) return entry;
    }
    return root["connections"][name];
  }
};

arrow::Result<Document> Read(const std::string& path) {
  Document document;
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return document;
  ARROW_ASSIGN_OR_RAISE(const std::string text, ReadFile(path));
  ARROW_ASSIGN_OR_RAISE(document.root, Node::Parse(text, path));
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) document.lines.push_back(line);
  if (const Node& section = document.root["connections"]; section.line > 0) {
    const std::string& line = document.lines[section.line - 1];
    if (Trim(line.substr(0, line.find('#'))) != "connections:") {
      return section.Problem(
          "this can be changed only if each connection begins a line of its own");
    }
  }
  return document;
}

size_t Indent(const std::string& line) { return line.find_first_not_of(' '); }

// Removes the entry's line and those indented under it.
void Remove(const Node& entry, std::vector<std::string>& lines) {
  const size_t first = entry.line - 1;
  size_t last = first;
  for (size_t i = first + 1; i < lines.size(); ++i) {
    if (Trim(lines[i]).empty() || Trim(lines[i]).starts_with('#')) continue;
    if (Indent(lines[i]) <= Indent(lines[first])) break;
    last = i;
  }
  lines.erase(lines.begin() + first, lines.begin() + last + 1);
}

arrow::Status Write(const std::string& link, const std::vector<std::string>& lines) {
  std::error_code ignored;
  const fs::path path = fs::weakly_canonical(link, ignored);
  fs::create_directories(path.parent_path().parent_path(), ignored);
  mkdir(path.parent_path().c_str(), S_IRWXU);
  std::string staged = path.string() + ".XXXXXX";
  const int file = mkstemp(staged.data());  // Makes it private.
  if (file < 0) return SystemError("writing " + link);
  const std::string text = Join(lines, "\n") + "\n";
  const bool written = write(file, text.data(), text.size()) == std::ssize(text) &&
                       fsync(file) == 0 && std::rename(staged.c_str(), path.c_str()) == 0;
  const arrow::Status status = written ? arrow::Status::OK() : SystemError("writing " + link);
  close(file);
  if (!written) unlink(staged.c_str());
  return status;
}

}  // namespace

arrow::Status SetConnection(const std::string& path, const std::string& name,
                            const Node& properties) {
  ARROW_ASSIGN_OR_RAISE(Document document, Read(path));
  const Node& entry = document.Entry(name);
  Node merged = entry;
  if (entry.kind == Node::Kind::kScalar) merged.Set(Given("url", entry.text));
  for (const Node& property : properties.items) merged.Set(property);
  ARROW_RETURN_NOT_OK(Connection::Of(name, merged));

  const Node& section = document.root["connections"];
  auto& lines = document.lines;
  const std::string indent(section.items.empty() ? 2 : Indent(lines[section.items[0].line - 1]),
                           ' ');
  // JSON's strings are YAML's too.
  std::vector<std::string> added = {indent + json_text::String(name) + ":"};
  for (const Node& property : merged.items)
    added.push_back(indent + "  " + property.key + ": " + json_text::String(property.text));
  if (entry.line > 0) Remove(entry, lines);
  if (section.line == 0) lines.emplace_back("connections:");
  const size_t at =
      entry.line > 0 ? entry.line - 1 : (section.line > 0 ? section.line : lines.size());
  lines.insert(lines.begin() + at, added.begin(), added.end());
  return Write(path, lines);
}

arrow::Status UnsetConnection(const std::string& path, const std::string& name) {
  ARROW_ASSIGN_OR_RAISE(Document document, Read(path));
  const Node& entry = document.Entry(name);
  if (entry.line == 0)
    return UsageError(path + " has no connection " + name +
                      ". bowshot conns list shows where each is set");
  Remove(entry, document.lines);
  return Write(path, document.lines);
}

}  // namespace bowshot::config
