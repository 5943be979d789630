#include "core/location.h"

#include "core/context.h"
#include "testing.h"

namespace bowshot {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Location, TellsWhatKindOfPlaceItIs) {
  const std::array<std::string, 3> cases[] = {
      {"-", "file", "-"},
      {"out/a?.csv", "file", "out/a?.csv"},
      {"user=7/part.parquet", "file", "user=7/part.parquet"},
      {"me@home/a:b.csv", "file", "me@home/a:b.csv"},
      {"file:///data/50%25.csv", "file", "/data/50%25.csv"},
      {"Shop.DB", "sqlite", "Shop.DB"},
      {"shop.duckdb", "duckdb", "shop.duckdb"},
      {"sqlite:///var/shop?use_adbc=true", "sqlite", "/var/shop"},
      {"s3://bucket/k=a%2Fb/p?.csv?region=x", "s3", "/k=a%2Fb/p?.csv"},
      {"Postgres://h:5432/my%20db", "postgres", "/my db"},
      {"host=/run/pg dbname=shop", "postgres", ""},
  };
  for (const auto& [text, scheme, path] : cases) {
    const Location location = Must(Location::Parse(text));
    EXPECT_EQ(location.scheme, scheme) << text;
    EXPECT_EQ(location.path, path) << text;
  }
}

TEST(Location, NeverShowsAPassword) {
  for (const char* text : {
           "postgres://u:canary%40pw@h/db",
           "postgres://u:pw@canary@h/db",
           "postgres://u:canary/pw@h/db",
           "postgres://u:pw?canary@h/db",
           "postgres://u:canary?a=b@h/db",
           "postgres://h/db?user=a@b&password=canary",
           "postgres:/u:canary@h/db",
           "u:canary@h/db",
           "host=h password='a canary' dbname=db",
           "host=h password=a canary",
           "application_name=x password=canary",
           "s3://key:can/canary@bucket/a.csv",
           "s3://bucket/a.csv?secret_access_key=canary",
       }) {
    const auto location = Location::Parse(text);
    EXPECT_THAT(location.ok() ? location->display : ErrorOf(location), Not(HasSubstr("canary")))
        << text;
  }
}

TEST(Context, MasksEverySpellingOfASecret) {
  Context context;
  for (const auto& secret : Must(Location::Parse("mysql://u:canary%40pw@h/db?token=ab")).secrets) {
    context.AddSecret(secret);
  }
  EXPECT_EQ(context.Redact(arrow::Status::Invalid("table canary@pw, xcanary%40pw, ab")).message(),
            "table ***, x***, ***");
}

}  // namespace
}  // namespace bowshot
