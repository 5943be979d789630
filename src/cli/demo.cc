// `bowshot demo`: makes a CSV file, copies it to Parquet, verifies that and prints some rows.

#include <array>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>

#include "cli/command.h"
#include "cli/show_text.h"
#include "cli/units.h"
#include "core/error.h"
#include "core/strings.h"

namespace bowshot::cli {
namespace {

constexpr int kOrders = 500'000;

std::string Padded(uint64_t number, size_t digits) {
  const std::string text = std::to_string(number);
  return std::string(digits - text.size(), '0') + text;
}

arrow::Status WriteOrders(const std::string& path) {
  constexpr std::array kCities = {"Lisbon", "Zürich", "São Paulo", "東京", "\"Austin, TX\""};
  std::mt19937_64 random(1);
  std::ofstream file(path);
  file << "id,placed_at,city,zip,total,paid\n";
  for (int id = 1; id <= kOrders; ++id) {
    file << id << ",2025-" << Padded(1 + random() % 12, 2) << '-' << Padded(1 + random() % 28, 2)
         << ' ' << Padded(random() % 24, 2) << ':' << Padded(random() % 60, 2) << ":00,"
         << kCities[random() % kCities.size()] << ',' << Padded(random() % 20'000, 5) << ','
         << random() % 1000 << '.' << Padded(random() % 100, 2) << ','
         << (id % 7 == 0 ? "" : (random() % 4 == 0 ? "false" : "true")) << '\n';
  }
  file.close();
  return file ? arrow::Status::OK() : SystemError("writing " + path);
}

// Runs in the folder that holds the files, so that the commands shown are those that run.
arrow::Status Tour(Console& console, const Monitor& monitor) {
  const Job job{.source = "orders.csv", .target = "orders.parquet"};
  ARROW_RETURN_NOT_OK(WriteOrders(job.source));
  console.Say("Made orders.csv: " + ShowCount(kOrders) + " sample rows, " +
              ShowBytes(std::filesystem::file_size(job.source)));

  console.Say("\n$ bowshot plan orders.csv orders.parquet");
  ARROW_ASSIGN_OR_RAISE(const Plan plan, PlanCopy(job, monitor));
  console.Say(AsText(plan));

  console.Say("\n$ bowshot copy orders.csv orders.parquet");
  ARROW_ASSIGN_OR_RAISE(const Report report, Copy(job, monitor));
  console.Say(AsText(report));

  console.Say("\n$ bowshot verify orders.csv orders.parquet");
  ARROW_ASSIGN_OR_RAISE(const Comparison comparison, Verify(job, monitor));
  if (!comparison.differences.empty()) return arrow::Status::Invalid(AsText(comparison));
  console.Say(AsText(comparison));

  const Job sample{.source = job.target, .target = "-", .where = "total > 990", .limit = 5};
  console.Say("\n$ bowshot copy orders.parquet - --where '" + sample.where + "' --limit 5");
  return Copy(sample, monitor).status();
}

arrow::Result<int> RunDemo(const Call& /*call*/, Console& console, const std::stop_token& stop) {
  namespace fs = std::filesystem;
  try {
    const fs::path folder = fs::temp_directory_path() / ("bowshot-demo-" + RandomHex(8));
    fs::create_directory(folder);
    fs::current_path(folder);
    const arrow::Status status = Tour(console, console.Watch(stop));
    fs::remove_all(folder);
    ARROW_RETURN_NOT_OK(status);
    return kArrived;
  } catch (const fs::filesystem_error& error) {
    return arrow::Status::IOError(error.what());
  }
}

}  // namespace

Command DemoCommand() {
  return {"demo", "", "Move sample data to Parquet and read it back", RunDemo};
}

}  // namespace bowshot::cli
