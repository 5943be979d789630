#include <span>

#include "cli/allocator.h"
#include "cli/arguments.h"
#include "cli/show_json.h"
#include "cli/signals.h"

namespace bowshot::cli {
namespace {

arrow::Result<int> Run(const Call& call, Console& console) {
  if (call.command) return call.command->run(call, console, StopOnSignal());
  console.Result(call.help);
  return kArrived;
}

int Main(std::span<char*> arguments) {
  TuneAllocator();
  const arrow::Result<Call> call = ParseArguments(arguments);
  Console console(call.ok() ? call->verbosity : Verbosity::kNormal);
  const arrow::Result<int> code = call.ok() ? Run(*call, console) : call.status();
  if (code.ok()) return *code;
  console.Error(code.status().message());
  if (call.ok() && call->json) console.Result(AsJson(code.status()));
  return IsUsageError(code.status()) ? kWrongCall : kFailed;
}

}  // namespace
}  // namespace bowshot::cli

int main(int argc, char** argv) { return bowshot::cli::Main({argv, static_cast<size_t>(argc)}); }
