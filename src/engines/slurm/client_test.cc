// Each test names a directory of stand-ins, so that none reaches a real cluster.

#include "engines/slurm/client.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/testing.h"
#include "base/text.h"
#include "engines/slurm/account_blocks.h"
#include "model/slurm_job.h"
#include "model/slurm_shims.h"

namespace drover::engines::slurm {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class SlurmClient : public testing::Test {
 protected:
  SlurmClient() {
    fill(real_, "");
    client_.configure({.command_dir = real_.path()});
  }

  /// Each notes its arguments, and runs in its own directory.
  static void put(const ScratchDirectory& place, std::string_view name, std::string_view script) {
    must(os::replace_file(place / name,
                          formatted("#!/bin/sh\ncd {}; echo \"$*\" >> {}.calls\n{}\n",
                                    shell_quote(place.path()), name, script),
                          0755));
  }
  static void fill(const ScratchDirectory& place, std::string_view script) {
    for (const std::string_view name : slurm_command_names) put(place, name, script);
  }
  void refuse(std::string_view name, std::string_view words, std::string_view then = "exit 1") {
    put(real_, name, formatted("echo {} >&2; {}", shell_quote(words), then));
  }
  std::string text_of(std::string_view name) { return os::read_file(real_ / name).value_or(""); }

  /// A cluster with the account abc, whose GrpSubmitJobs is in the file `limit`.
  void keep_accounts(std::string_view on_change,
                     std::string_view enforced = "associations,limits") {
    put(real_, "scontrol",
        formatted("echo 'ClusterName = c\nSLURM_VERSION = 26.05.3\nAccountingStorageEnforce = {}\n"
                  "AccountingStorageType = accounting_storage/slurmdbd'",
                  enforced));
    put(real_, "sacctmgr",
        formatted(R"sh(case $* in *show*account=abc) echo "abc||$(cat limit)"; echo 'abc|ann|';;
                  *modify*) {};; esac)sh",
                  on_change));
  }
  static constexpr std::string_view obey = R"(echo "${8#*=}" | sed s/-1// > limit)";

  const std::uint32_t me_ = ::geteuid();
  ScratchDirectory real_;
  os::Spawner spawner_ = must(os::Spawner::start());
  os::Accounts accounts_;
  Client client_{spawner_, accounts_};
};

TEST_F(SlurmClient, PassesOverDroversOwnCommands) {
  const std::string unmask =
      formatted("[ -z \"${}\" ] || exit {}", calls_slurm_variable, not_slurm_status);
  const ScratchDirectory links;
  const ScratchDirectory wrappers;
  const ScratchDirectory mixed;
  put(links, "drover", "");
  for (const std::string_view name : slurm_command_names) {
    std::filesystem::create_symlink("drover", links / name);
  }
  fill(wrappers, unmask);
  fill(mixed, "");
  put(mixed, "squeue", unmask);
  const std::string path = std::getenv("PATH");
  ::setenv("PATH",
           join({".", links.path(), wrappers.path(), mixed.path(), real_.path()}, ":").c_str(), 1);
  const Client client(spawner_, accounts_);
  ::setenv("PATH", path.c_str(), 1);

  EXPECT_THAT(must(client.jobs(false)).jobs, IsEmpty());
  EXPECT_EQ(must(client.command_dir()), real_.path());
  client_.configure({.command_dir = mixed.path()});
  EXPECT_THAT(error_of(client_.jobs(false)), HasSubstr("lead to Drover's own"));
}

TEST_F(SlurmClient, PassesOnOnlyWhatFindsTheCluster) {
  for (const char* name : {"SLURM_CONF", "SBATCH_QOS", "SLURM_JWT"}) ::setenv(name, "x", 1);
  const os::Spawner spawner = must(os::Spawner::start());
  Client client(spawner, accounts_);
  for (const char* name : {"SLURM_CONF", "SBATCH_QOS", "SLURM_JWT"}) ::unsetenv(name);
  client.configure({.command_dir = real_.path()});
  put(real_, "sbatch", "env | grep -E '^(SLURM_(CONF=|J|T)|SBATCH|LC_)' | sort > seen; echo '7;c'");

  EXPECT_EQ(must(client.submit(me_, {{"--qos=a b"}, "/job"})), "7");
  EXPECT_EQ(text_of("seen"), "LC_ALL=C\nSLURM_CONF=x\n");
  EXPECT_EQ(text_of("sbatch.calls"), "--hold --parsable --qos=a b /job\n");
}

TEST_F(SlurmClient, TellsApartSilenceLimitsAndRefusals) {
  const std::string failed = "sbatch: error: Batch job submission failed: ";
  const std::string policy = failed + "Job violates accounting/QOS policy (job submit limit, ...)";
  const std::vector<std::pair<std::string, ErrorCode>> cases{
      {failed + "Unable to contact slurm controller (connect failure)", ErrorCode::Unavailable},
      {failed + "Socket timed out on send/recv operation", ErrorCode::Unavailable},
      {"", ErrorCode::Unavailable},
      {"sbatch: error: AssocMaxSubmitJobLimit\n" + policy, ErrorCode::Conflict},
      {"sbatch: error: AssocGrpSubmitJobsLimit\n" + policy, ErrorCode::Conflict},
      {"sbatch: error: QOSMaxSubmitJobPerUserLimit\n" + policy, ErrorCode::Conflict},
      {"sbatch: error: QOSMaxWallDurationPerJobLimit\n" + policy, ErrorCode::Invalid},
      {"sbatch: error: invalid partition specified: Socket timed out\n" + failed + "Invalid",
       ErrorCode::Invalid}};
  for (const auto& [words, code] : cases) {
    refuse("sbatch", words);
    const auto id = client_.submit(me_, {{}, "/job"});
    ASSERT_FALSE(id);
    EXPECT_EQ(id.error().code, code) << words;
  }
  EXPECT_EQ(error_of(client_.submit(me_, {{}, "/job"})),
            "sbatch: invalid partition specified: Socket timed out; Batch job submission failed: "
            "Invalid");
}

TEST_F(SlurmClient, DoesNotWaitForRoomInAFullTableOfJobs) {
  refuse("sbatch", "sbatch: error: Slurm temporarily unable to accept job, sleeping and retrying",
         "exec sleep 1000");
  EXPECT_EQ(client_.submit(me_, {{}, "/job"}).error().code, ErrorCode::Conflict);
}

TEST_F(SlurmClient, ASubmissionWithNoIdMayHaveTakenEffect) {
  put(real_, "sbatch", "echo Welcome");
  EXPECT_EQ(client_.submit(me_, {{}, "/job"}).error().code, ErrorCode::Unavailable);
  refuse("sbatch", "sbatch: a site's notice", "kill -9 $$");
  EXPECT_EQ(client_.submit(me_, {{}, "/job"}).error().code, ErrorCode::Unavailable);
}

TEST_F(SlurmClient, AQueryThatFailsIsNoEmptyList) {
  refuse("squeue", "slurm_load_jobs error: Socket timed out on send/recv operation", "exit 0");
  EXPECT_EQ(client_.jobs(false).error().code, ErrorCode::Unavailable);
  refuse("squeue", "squeue: something new");
  EXPECT_EQ(client_.jobs(false).error().code, ErrorCode::Unavailable);
  client_.interrupt();
  EXPECT_THAT(error_of(client_.jobs(false)), HasSubstr("interrupted"));
}

TEST_F(SlurmClient, AJobThatHasEndedFailsNoOther) {
  const std::string gone = "scancel: error: Kill job error on job id 7: Invalid job id specified\n";
  refuse("scancel", gone);
  EXPECT_TRUE(client_.cancel(me_, {"7", "8"}, {"--state=PENDING"}));
  refuse("scancel", gone + "scancel: error: Kill job error on job id 8: Access/permission denied",
         "exit 0");
  EXPECT_EQ(error_of(client_.cancel(me_, {"7", "8"})),
            "scancel: Kill job error on job id 8: Access/permission denied");
  refuse("scontrol", "Job has already finished for job 7\nslurm_suspend error: No error");
  EXPECT_TRUE(client_.release(me_, {"7", "8"}));
  refuse("scontrol", "Unable to contact slurm controller (connect failure) for job 7");
  EXPECT_EQ(client_.release(me_, {"7"}).error().code, ErrorCode::Unavailable);
}

TEST_F(SlurmClient, NoJobsMeansNoCallAndManyMeansSeveral) {
  must(client_.cancel(me_, {}, {"--state=PENDING"}));
  EXPECT_EQ(text_of("scancel.calls"), "");

  must(client_.cancel(me_, {"7_[1-199999:2]"}));
  const std::string calls = text_of("scancel.calls");
  EXPECT_EQ(std::ranges::count(calls, ',') + std::ranges::count(calls, '['), 100'000);
  for (const std::string_view call : split(calls, '\n')) EXPECT_LT(call.size(), 60'000U);
}

TEST_F(SlurmClient, ABlockMustTakeEffect) {
  keep_accounts("echo ' Nothing modified'; exit 1");
  EXPECT_THAT(error_of(client_.set_blocked("abc", true)), HasSubstr("Nothing modified"));
  EXPECT_TRUE(client_.set_blocked("abc", false));
  keep_accounts("true");
  EXPECT_THAT(error_of(client_.set_blocked("abc", true)), HasSubstr("unchanged"));
  keep_accounts(obey, "none");
  EXPECT_THAT(error_of(client_.set_blocked("abc", true)), HasSubstr("enforces no limits"));
  EXPECT_THAT(error_of(client_.set_blocked("gone", true)), HasSubstr("no account"));
  EXPECT_TRUE(client_.set_blocked("gone", false));
}

TEST_F(SlurmClient, ABlockIsNeverOfSeveralAccounts) {
  keep_accounts(obey);
  for (const char* name : {"", "abc,def", "root"}) EXPECT_FALSE(client_.set_blocked(name, true));
  EXPECT_EQ(text_of("sacctmgr.calls"), "");
}

TEST_F(SlurmClient, ALiftedBlockGivesBackTheSitesOwnLimitAfterARestart) {
  keep_accounts(formatted("grep -q abc list && {}", obey));
  must(os::replace_file(real_ / "limit", "40\n", 0600));
  AccountBlocks before(client_, real_ / "list");
  before.want({"abc"});
  EXPECT_THAT(before.reconcile(), IsEmpty());

  AccountBlocks after(client_, real_ / "list");
  EXPECT_THAT(after.reconcile(), IsEmpty());
  EXPECT_EQ(text_of("limit"), "0\n");
  after.want({});
  EXPECT_THAT(after.reconcile(), IsEmpty());
  EXPECT_EQ(text_of("limit"), "40\n");
  EXPECT_THAT(text_of("list"), Not(HasSubstr("abc")));
}

TEST_F(SlurmClient, ABlockThatFailedIsReportedAndTriedAgain) {
  keep_accounts("echo ' Error with request: Access/permission denied' >&2; exit 1");
  AccountBlocks blocks(client_, real_ / "list");
  blocks.want({"abc"});
  EXPECT_THAT(blocks.reconcile(),
              ElementsAre(testing::ContainsRegex("\"abc\".*permission denied.*AdminLevel")));

  keep_accounts(obey);
  EXPECT_THAT(blocks.reconcile(), IsEmpty());
  EXPECT_EQ(text_of("limit"), "0\n");
  const std::string calls = text_of("sacctmgr.calls");
  EXPECT_THAT(blocks.reconcile(), IsEmpty());
  EXPECT_EQ(text_of("sacctmgr.calls"), calls);
}

}  // namespace
}  // namespace drover::engines::slurm
