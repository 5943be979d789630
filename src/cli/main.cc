#include <cstdio>
#include <span>
#include <string>

#include "bowshot/copy.h"
#include "cli/allocator.h"
#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/demo.h"
#include "cli/show_json.h"
#include "cli/show_text.h"
#include "cli/signals.h"

namespace bowshot::cli {
namespace {

constexpr int kArrived = 0;
constexpr int kFailed = 1;
constexpr int kWrongCall = 2;

// Prints a command's result on stdout, unless the rows are going there.
void PrintResult(const Invocation& call, Console& console, const std::string& text) {
  console.EraseBar();
  const bool taken = call.command == Command::kCopy && call.job.target == "-";
  const std::string line = text + "\n";
  std::fwrite(line.data(), 1, line.size(), taken ? stderr : stdout);
}

arrow::Result<int> Run(const Invocation& call, Console& console) {
  const Monitor monitor = console.Watch(StopOnSignal());
  const auto print = [&](const auto& result) {
    PrintResult(call, console, call.json ? AsJson(result) : AsText(result));
  };
  switch (call.command) {
    case Command::kHelp:
      PrintResult(call, console, call.help);
      break;
    case Command::kCopy: {
      ARROW_ASSIGN_OR_RAISE(const Report report, Copy(call.job, monitor));
      if (call.json) {
        print(report);
      } else {
        console.Say(AsText(report));
      }
      break;
    }
    case Command::kPlan: {
      ARROW_ASSIGN_OR_RAISE(const Plan plan, PlanCopy(call.job, monitor));
      print(plan);
      break;
    }
    case Command::kVerify: {
      ARROW_ASSIGN_OR_RAISE(const Comparison comparison, Verify(call.job, monitor));
      print(comparison);
      if (!comparison.differences.empty()) return kFailed;
      break;
    }
    case Command::kDemo:
      ARROW_RETURN_NOT_OK(RunDemo(console, monitor));
      break;
  }
  return kArrived;
}

int Main(std::span<char*> arguments) {
  const arrow::Result<Invocation> call = ParseArguments(arguments);
  Console console(call.ok() ? call->verbosity : Verbosity::kNormal);
  const arrow::Result<int> code = call.ok() ? Run(*call, console) : call.status();
  if (code.ok()) return *code;
  console.Error(code.status().message());
  if (call.ok() && call->json) PrintResult(*call, console, AsJson(code.status()));
  return IsUsageError(code.status()) ? kWrongCall : kFailed;
}

}  // namespace
}  // namespace bowshot::cli

int main(int argc, char** argv) {
  bowshot::cli::TuneAllocator();
  return bowshot::cli::Main({argv, static_cast<size_t>(argc)});
}
