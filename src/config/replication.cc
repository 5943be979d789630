#include "config/replication.h"

#include <algorithm>
#include <utility>

#include "config/variables.h"
#include "core/strings.h"
#include "engine/column_names.h"

namespace bowshot::config {
namespace {

void FillEverywhere(Node& node, const Variables& variables) {
  node.key = variables.FillPlainly(node.key);
  node.text = variables.FillPlainly(node.text);
  for (Node& item : node.items) FillEverywhere(item, variables);
}

// Sets the file's `env` and then the command line's, and puts each {NAME} of them in its place.
arrow::Result<Node> ApplyEnv(Node& document, const Node& given, Environment& environment) {
  ARROW_RETURN_NOT_OK(document["env"].ExpectMap());
  ARROW_RETURN_NOT_OK(given.ExpectMap());
  Node env = document["env"];
  for (const Node& variable : given.items) env.Set(variable);
  Variables variables;
  for (Node& variable : env.items) {
    ARROW_ASSIGN_OR_RAISE(const std::string text, variable.Text());
    variable.text = environment.Expand(text);
    const bool bare = text.size() > 1 && text[0] == '$' && text == variable.text &&
                      text.substr(1) == Upper(Cleaned(text.substr(1)));
    if (bare || variable.text.find("${") != std::string::npos) {
      return variable.Problem(variable.key + " names an environment variable that is not set");
    }
    environment.Set(variable.key, variable.text);
    variables.Set(variable.key, variable.text);
  }
  FillEverywhere(document, variables);
  return env;
}

Node Overridden(Node stream, const Node& overrides) {
  if (stream.kind == Node::Kind::kScalar || stream.kind == Node::Kind::kList) return stream;
  for (const Node& member : overrides.items) {
    stream.Set(member.kind == Node::Kind::kMap
                   ? Overridden(stream[member.key].is_null() ? member : stream[member.key], member)
                   : member);
  }
  return stream;
}

arrow::Status AddStream(const Node& stream, const Node& defaults, Replication& replication) {
  ARROW_ASSIGN_OR_RAISE(StreamSpec spec, StreamSpec::Parse(stream, defaults));
  if (Trim(stream.key) == "*")
    return stream.Problem("a lone * is not a stream. Write schema.* or folder/*");
  if (spec.object.empty() && !spec.disabled)
    return stream.Problem("this stream needs an object to write to");
  if (!spec.job.query.empty() && !replication.source.is_database) {
    return stream.Problem("sql is not supported on files. Use select and where");
  }
  if (!spec.post_sql.empty() && !replication.target.is_database)
    return stream.Problem("post_sql needs a database target");
  for (std::string& notice : spec.notices) {
    if (std::ranges::count(replication.notices, notice) == 0)
      replication.notices.push_back(std::move(notice));
  }
  replication.streams.push_back(std::move(spec));
  return arrow::Status::OK();
}

}  // namespace

arrow::Result<Replication> Replication::Parse(Node document, const Overrides& overrides,
                                              Environment environment) {
  ARROW_RETURN_NOT_OK(
      document.CheckKeys(SplitList("source,target,streams,defaults,env,hooks,$schema")));
  for (const std::string key : {"source", "target", "streams"}) {
    if (document[key].is_null()) return document.Problem("a replication needs " + key);
  }
  Replication replication{.name = document.file, .selection = overrides.streams};
  ARROW_ASSIGN_OR_RAISE(replication.connections, Connections::Load(environment));
  ARROW_ASSIGN_OR_RAISE(const Node env, ApplyEnv(document, overrides.env, environment));
  replication.connections.AddVariables(environment.values());
  ARROW_ASSIGN_OR_RAISE(replication.settings,
                        RunSettings::Of(environment, env, replication.notices));
  replication.environment = std::move(environment);
  ARROW_ASSIGN_OR_RAISE(replication.source, replication.connections.Find(document["source"]));
  ARROW_ASSIGN_OR_RAISE(replication.target, replication.connections.Find(document["target"]));

  ARROW_RETURN_NOT_OK(document["hooks"].CheckKeys(SplitList("start,end")));
  ARROW_ASSIGN_OR_RAISE(replication.start, ParseHooks(document["hooks"]["start"]));
  ARROW_ASSIGN_OR_RAISE(replication.end, ParseHooks(document["hooks"]["end"]));
  // Defaults that every stream overrides are checked too.
  ARROW_RETURN_NOT_OK(StreamSpec::Parse({}, document["defaults"]));
  ARROW_RETURN_NOT_OK(document["streams"].ExpectMap());
  for (const Node& stream : document["streams"].items) {
    ARROW_RETURN_NOT_OK(
        AddStream(Overridden(stream, overrides.stream), document["defaults"], replication));
  }
  return replication;
}

}  // namespace bowshot::config
