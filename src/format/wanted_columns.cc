#include "format/wanted_columns.h"

#include <set>
#include <string>

#include <arrow/type.h>

#include "core/source.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot {

std::vector<int> WantedColumns(const arrow::FieldVector& fields, const ReadRequest& request) {
  std::set<std::string> wanted;
  for (const std::string& name : request.columns) {
    wanted.insert(Lower(name));
    if (FindColumn(fields, name)) continue;
    // Whoever reports the name as unknown can then suggest this one.
    if (const auto nearest = Nearest(name, arrow::Schema(fields).field_names())) {
      wanted.insert(Lower(*nearest));
    }
  }
  std::vector<int> positions;
  for (int i = 0; i < std::ssize(fields); ++i) {
    if (wanted.empty() || wanted.contains(Lower(fields[i]->name()))) positions.push_back(i);
  }
  return positions;
}

}  // namespace bowshot
