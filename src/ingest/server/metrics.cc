#include "ingest/server/metrics.h"

namespace bowshot::server {

std::string Metrics::Text() const {
  const struct {
    std::string name;
    const char* help;
    int64_t value;
  } figures[] = {
      {"streams", "Open streams", streams},
      {"streams_failed_total", "Streams that ended in an error", streams_failed},
      {"rows_logged_total", "Rows written to the log", rows_logged},
      {"syncs_total", "Group commits of the log", syncs},
      {"log_bytes", "Bytes in the log that are not yet published", log_bytes},
      {"loads_published_total", "Parts of the log that were published", loads_published},
      {"publish_failures_total", "Attempts to publish that failed", publish_failures},
      {"tables_failing", "Tables whose log or last publication failed", tables_failing},
  };
  std::string text;
  for (const auto& [name, help, value] : figures) {
    const std::string full = "bowshot_" + name;
    text.append("# HELP ").append(full).append(" ").append(help);
    text.append("\n# TYPE ")
        .append(full)
        .append(name.ends_with("_total") ? " counter\n" : " gauge\n");
    text.append(full).append(" ").append(std::to_string(value)).append("\n");
  }
  return text;
}

}  // namespace bowshot::server
