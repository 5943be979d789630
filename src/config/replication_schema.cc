// ReplicationSchema() of replication.h, made from the tables that the parser uses.

#include "config/replication.h"
#include "core/json_text.h"
#include "core/strings.h"

namespace bowshot::config {
namespace {

namespace json = json_text;
using json::Members;

std::string Reference(const std::string& name) {
  return json::Object({{"$ref", json::String("#/definitions/" + name)}});
}

std::string Typed(std::string_view types, std::string_view help) {
  // A text may hold a {variable} in place of any single value.
  auto names = SplitList(std::string(types) + ",null");
  if (types.find("string") == std::string_view::npos &&
      types.find("object") == std::string_view::npos)
    names.emplace_back("string");
  return json::Object(
      {{"type", json::Array(names, json::String)}, {"description", json::String(help)}});
}

std::string Closed(const Members& properties, Members more = {}) {
  more.insert(more.end(), {{"type", R"(["object","null"])"},
                           {"properties", json::Object(properties)},
                           {"additionalProperties", "false"}});
  return json::Object(more);
}

std::string Stages(const std::string& first, const std::string& second) {
  return Closed({{first, Reference("hooks")}, {second, Reference("hooks")}});
}

std::string OfSettings(std::span<const Setting> settings) {
  Members properties;
  for (const Setting& setting : settings) {
    if (!setting.apply) continue;
    const std::string key(setting.key);
    properties.emplace_back(key, key == "source_options"   ? OfSettings(SourceSettings())
                                 : key == "target_options" ? OfSettings(TargetSettings())
                                 : key == "hooks"          ? Stages("pre", "post")
                                                           : Typed(setting.types, setting.help));
  }
  return Closed(properties);
}

}  // namespace

std::string ReplicationSchema() {
  Members hook;
  for (const std::string& key : HookKeys()) hook.emplace_back(key, "{}");
  const Members definitions = {
      {"stream", OfSettings(StreamSettings())},
      {"hooks", json::Object({{"type", R"(["array","null"])"}, {"items", Closed(hook)}})}};
  return Closed({{"$schema", Typed("string", "This schema")},
                 {"source", Typed("string", "The name or URL of the connection to read")},
                 {"target", Typed("string", "The name or URL of the connection to write")},
                 {"env", Typed("object", "Variables, for {NAME} and for the run")},
                 {"hooks", Stages("start", "end")},
                 {"defaults", Reference("stream")},
                 {"streams", json::Object({{"type", R"("object")"},
                                           {"additionalProperties", Reference("stream")}})}},
                {{"$schema", R"("http://json-schema.org/draft-07/schema#")"},
                 {"title", R"("bowshot replication")"},
                 {"required", R"(["source","target","streams"])"},
                 {"definitions", json::Object(definitions)}});
}

}  // namespace bowshot::config
