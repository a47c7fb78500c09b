#include "store/store.h"

#include "base/testing.h"
#include "store/expiry.h"
#include "store/listing.h"
#include "store/schema.h"
#include "store/secrets.h"

namespace drover::store {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
namespace fs = std::filesystem;

class StoreTest : public testing::Test {
 protected:
  void add(const std::string& name, Phase phase = Phase::Pending, WorkloadSpec spec = {}) {
    Changes changes;
    Workload& workload = changes.workloads.emplace_back();
    workload.id = next_id++;
    workload.name = name;
    workload.phase = phase;
    workload.priority = spec.priority.value_or(Priority::medium);
    StoredSpec stored = StoredSpec::of(std::move(spec));
    stored.environment_hash = digest(stored.environment);
    changes.revisions.push_back({workload.id, 1, std::move(stored)});
    must(store->commit({&changes}, next_id));
  }

  Result<Page<std::int64_t>> list(const WorkloadQuery& query) {
    return store->read(
        [&](Database& database) { return list_workloads(database, query, {}, now()); });
  }
  std::vector<std::int64_t> matching(const std::string& filter) {
    return must(list({.filters = {filter}, .sort_by = "id"})).items;
  }
  std::int64_t count(const std::string& table) {
    return *must(store->read(
        [&](Database& database) { return database.integer("SELECT count(*) FROM " + table); }));
  }

  ScratchDirectory directory;
  std::unique_ptr<Store> store = must(Store::open(directory / "db"));
  std::int64_t next_id = 1;
};

TEST_F(StoreTest, FiltersTreatUsersTextAsText) {
  add("a%b");
  add("axb");
  add("x' OR 1=1 --");
  add("one,two");

  EXPECT_THAT(matching("name=@%"), ElementsAre(1));
  EXPECT_THAT(matching("name==x' OR 1=1 --"), ElementsAre(3));
  EXPECT_THAT(matching("name==one,two"), ElementsAre(4));
  EXPECT_THAT(matching("name=^a,name=$xb"), ElementsAre(2));
}

TEST_F(StoreTest, FiltersKnowEachFieldsType) {
  add("a", Phase::Failed, {.labels = {{"paper", "icml"}}, .priority = Priority::very_high});
  add("b", Phase::Stopped, {.priority = Priority::low});
  add("c", Phase::Running);

  EXPECT_THAT(matching("phase==failed|Stopped"), ElementsAre(1, 2));
  EXPECT_THAT(matching("phase!=Failed|Stopped"), ElementsAre(3));
  EXPECT_THAT(matching("priority>=medium"), ElementsAre(1, 3));
  EXPECT_THAT(matching("labels.paper==icml"), ElementsAre(1));
  EXPECT_THAT(error_of(list({.filters = {"phase==Runing"}})), HasSubstr("did you mean Running?"));
  EXPECT_THAT(error_of(list({.sort_by = "name; DROP"})), HasSubstr("there is no field"));
}

TEST_F(StoreTest, ImagesAreThoseOfEveryRole) {
  add("host");
  add("plain", Phase::Pending, {.image = "cuda:12"});
  add("roles", Phase::Pending,
      {.image = "torch",
       .distributed = Distribution{.roles = {{.name = "a"}, {.name = "b", .image = "cuda:12.4"}}}});

  EXPECT_THAT(matching("images==cuda:12"), ElementsAre(2));
  EXPECT_THAT(matching("images=^cuda"), ElementsAre(2, 3));
  EXPECT_THAT(matching("images!=torch"), ElementsAre(1, 2));
  EXPECT_THAT(must(list({.search = "TORCH"})).items, ElementsAre(3));
}

TEST_F(StoreTest, ANameMeansTheLiveWorkloadElseTheLatest) {
  const auto named = [&] {
    return must(
        store->read([](Database& database) { return find_by_name(database, "x", {"ann"}); }));
  };
  add("x", Phase::Completed);
  add("x", Phase::Failed);
  EXPECT_THAT(named(), ElementsAre(2));
  add("x", Phase::Running);
  add("x", Phase::Completed);
  EXPECT_THAT(named(), ElementsAre(3));
}

TEST_F(StoreTest, AnEnvironmentIsStoredOnceAndGoesWithItsLastWorkload) {
  const WorkloadSpec spec{.origin = {.env = {{"KEY", "a\xff\n"}}}};
  add("a", Phase::Completed, spec);
  add("b", Phase::Completed, spec);
  const auto purge = [&](std::int64_t id) {
    must(store->write([&](Database& database) -> Result<> {
      TRY(database.run("UPDATE workloads SET deleted_at = 1 WHERE id = ?", {id}));
      TRY(purge_deleted(database, now()));
      return {};
    }));
  };
  EXPECT_EQ(count("environments"), 1);

  purge(1);
  const auto loaded =
      store->read([](Database& database) { return find_environment(database, 2, 1); });
  EXPECT_EQ(must(loaded).value().sealed, StoredSpec::of(spec).environment);
  purge(2);
  EXPECT_EQ(count("environments"), 0);
}

TEST_F(StoreTest, SaysWhatADamagedJournalLostAndReusesNoId) {
  add("kept");
  const auto whole_size = fs::file_size(directory / "db-wal");
  add("lost");
  const ScratchDirectory crashed;
  fs::copy(directory.path(), crashed.path());
  fs::resize_file(crashed / "db-wal", whole_size + 100);

  const auto reopened = must(Store::open(crashed / "db"));
  EXPECT_THAT(reopened->loss(), HasSubstr("workloads 2 to 2"));
  const LiveState state = must(reopened->read(load_live_state));
  EXPECT_EQ(state.workloads.size(), 1);
  EXPECT_EQ(state.next_id, 3);
  EXPECT_TRUE(state.behind);
}

TEST_F(StoreTest, RefusesADatabaseThatHasGone) {
  add("a");
  store.reset();
  fs::resize_file(directory / "db", 0);

  EXPECT_THAT(error_of(Store::open(directory / "db")), HasSubstr("drover restore"));
}

TEST_F(StoreTest, SharesNoMemoryThroughAFile) {
  add("a");
  EXPECT_TRUE(fs::exists(directory / "db-wal"));
  EXPECT_FALSE(fs::exists(directory / "db-shm"));
}

TEST(Migrations, ApplyInOrderEachAllOrNothing) {
  const ScratchDirectory directory;
  const auto database = must(Database::open(directory / "db"));
  std::vector<const char*> steps{"CREATE TABLE t (a); INSERT INTO t VALUES (7)"};
  must(migrate(*database, steps));

  steps.push_back("UPDATE t SET a = 8; NONSENSE");
  EXPECT_FALSE(migrate(*database, steps));
  EXPECT_EQ(must(database->integer("SELECT a FROM t")), 7);

  steps.back() = "ALTER TABLE t ADD b DEFAULT 1";
  must(migrate(*database, steps));
  EXPECT_EQ(must(database->integer("SELECT a + b FROM t")), 8);

  steps.pop_back();
  EXPECT_THAT(error_of(migrate(*database, steps)), HasSubstr("newer version"));
}

}  // namespace
}  // namespace drover::store
