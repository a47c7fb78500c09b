#include "engines/slurm/job_options.h"

#include "base/testing.h"
#include "base/text.h"
#include "base/yaml.h"
#include "engines/slurm/job_size.h"

namespace drover::engines::slurm {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

WorkloadSpec spec_of(const std::string& fields) {
  return must(from_value<WorkloadSpec>(must(parse_yaml("name: job\n" + fields))));
}

PodRequest request_for(const std::string& fields) {
  return {.key = "k",
          .uuid = "u",
          .uid = 7,
          .spec = std::make_shared<const WorkloadSpec>(spec_of(fields)),
          .pods = {{.pool = "hpc"}},
          .handover = {.shared_dir = "/s"}};
}

std::string line_of(const PodRequest& request, const std::string& shared_dir = "/s") {
  const JobPlace place{shared_dir, request.uid, request.key};
  return join(application_for(request, {.partition = "main"}, place).options, " ");
}

std::string line_of(const std::string& fields) {
  return line_of(request_for(fields));
}

std::string size_of(const std::string& fields) {
  return join(size_options(spec_of(fields)), " ");
}

/// A script whose `words` were read as `read` on each of `pods`.
std::string script(std::string words, const std::string& read, int pods,
                   const std::string& batch = "") {
  std::vector<std::string> quoted;
  for (const std::string_view word : split(words, ' ')) quoted.push_back(formatted("'{}'", word));
  words = join(quoted, ",");
  return "batch: {" + batch + "request: {options: [" + words + "], resources: {" + read +
         "}, pods: " + std::to_string(pods) + "}}\n";
}

TEST(JobOptions, SayWhereAndAsWhomPlainWorkRuns) {
  PodRequest request = request_for("slurmOptions: [--qos=long]\norigin: {directory: /from}");
  request.handover = {"/s", "gpu", "abc"};
  const JobPlace place{"/s", 7, "k"};

  const Application job = application_for(request, {.partition = "main"}, place);

  EXPECT_EQ(
      join(job.options, " "),
      "--qos=long --job-name=job --partition=gpu --account=abc --chdir=/s/7/work/u --output=" +
          place.slurm_output() + " --open-mode=append --no-requeue --nodes=1 --ntasks-per-node=1");
  EXPECT_EQ(job.script, place.script());
  EXPECT_EQ(job.directory, "/from");
  EXPECT_THAT(line_of("workDir: /w"), HasSubstr("--partition=main --chdir=/w "));
  EXPECT_THAT(line_of(request, "/5%j"), HasSubstr("--output=/5%%j/"));
}

TEST(JobOptions, WorkFromElsewhereIsSubmittedFromItsOwnDirectory) {
  EXPECT_EQ(application_for(request_for("workDir: /w"), {}, {}).directory, "/w");
}

TEST(JobOptions, OfATrialNameNoFiles) {
  PodRequest request = request_for("");
  request.key.clear();

  EXPECT_THAT(line_of(request), AllOf(Not(HasSubstr("--output")), Not(HasSubstr("--chdir"))));
  EXPECT_EQ(application_for(request, {}, {}).script, "");
}

TEST(JobOptions, LeaveTheWarningToSlurmOnlyForAScriptOfWholeMinutes) {
  const std::string warning = "timeLimitSignal: {signal: TERM, before: 30s}\n";

  EXPECT_THAT(line_of(warning + "batch: {}\ntimeLimit: 2m"),
              HasSubstr("--time=2 --signal=B:15@30"));
  for (const char* other : {"batch: {}\ntimeLimit: 61s", "timeLimit: 2m"}) {
    EXPECT_THAT(line_of(warning + other),
                AllOf(HasSubstr("--time=2 "), Not(HasSubstr("--signal"))));
  }
}

TEST(JobOptions, RequeueWhatIsPreemptibleUnlessAScriptSaysOtherwise) {
  const auto preemptible = [](const std::string& fields) {
    PodRequest request = request_for(fields);
    request.preemptible = true;
    return line_of(request);
  };
  EXPECT_THAT(preemptible(""), HasSubstr(" --requeue"));
  EXPECT_THAT(preemptible("batch: {requeue: false}"), HasSubstr("--no-requeue"));
  EXPECT_THAT(line_of("batch: {requeue: true}"), HasSubstr(" --requeue"));
  EXPECT_THAT(line_of("batch: {}"), Not(HasSubstr("requeue")));
}

TEST(JobOptions, NameTheChosenNodesUnlessTheOwnerNarrowsThem) {
  const auto placed = [](const std::string& fields) {
    PodRequest request = request_for(fields + "\ndistributed: {nodes: 2}");
    request.pods = {{.node = "n2"}, {.node = "n1"}};
    return line_of(request);
  };
  EXPECT_THAT(placed(script("--nodes=2-4", "", 2)),
              AllOf(EndsWith("--nodes=2 --nodelist=n1,n2"), Not(HasSubstr("2-4"))));
  EXPECT_THAT(placed("slurmOptions: [--qos=a]"), HasSubstr("--nodelist"));
  for (const std::string& fields :
       {std::string("slurmOptions: [--constr=fast]"), script("--gres=gpu:a100:1", "", 2),
        script("--gpus=a100:2", "", 2), script("--gres=nvme:9", "", 2)}) {
    EXPECT_THAT(placed(fields), Not(HasSubstr("--nodelist"))) << fields;
  }
}

TEST(JobOptions, MountTheRunnersFilesInAContainer) {
  EXPECT_THAT(line_of("workDir: /w\nslurmOptions: ['--container-mounts=/a:/b:ro', "
                      "--container-image=x]"),
              StartsWith("--container-image=x --container-mounts=/a:/b:ro,/s/7:/s/7,/w:/w "));
  EXPECT_THAT(line_of("workDir: /w\nslurmOptions: [--container-mounts=/w, --container-image=x]"),
              HasSubstr("--container-mounts=/w,/s/7:/s/7 "));
  EXPECT_THAT(line_of("slurmOptions: [--container=/oci]"), Not(HasSubstr("mounts")));
}

TEST(JobOptions, AskSlurmOnlyForLicensesThatDroverDoesNotCount) {
  const std::string counted = "resources: {licenses: {fluent: 2}}\n";

  EXPECT_THAT(line_of(counted + "slurmOptions: ['--licenses=fluent:2,scratch:1']"),
              StartsWith("--licenses=scratch:1 "));
  EXPECT_THAT(line_of(counted + "slurmOptions: ['--licenses=fluent:2']"), StartsWith("--job-name"));
}

TEST(JobSize, OfPlainWorkIsOneTaskOnEachNode) {
  EXPECT_EQ(size_of("resources: {cpus: 1.5, gpus: 2, memory: 1G, exclusive: true}\n"
                    "distributed: {nodes: 3}"),
            "--nodes=3 --ntasks-per-node=1 --cpus-per-task=2 --gres=gpu:2 --mem=954M --exclusive");
}

TEST(JobSize, OfMpiIsATaskForEachProcess) {
  const std::string mpi = "distributed: {framework: mpi, nodes: 2}\n";

  EXPECT_EQ(size_of(mpi + "resources: {gpus: 4}"), "--nodes=2 --ntasks-per-node=4 --gres=gpu:4");
  EXPECT_EQ(size_of(mpi + "resources: {gpus: 4, cpus: 10}"),
            "--nodes=2 --ntasks-per-node=4 --cpus-per-task=3 --gres=gpu:4");
}

TEST(JobSize, OfAScriptIsInItsOwnWordsKindByKind) {
  const std::string given = script("--nodes=1-4 --ntasks=4 --gres=gpu:v100:1,nvme:9 --mem=1G",
                                   "cpus: 4, gpus: 1, memory: 1Gi", 1, "ntasks: 4, ");

  EXPECT_EQ(size_of(given + "resources: {cpus: 4, gpus: 1, memory: 1Gi}"),
            "--nodes=1-4 --ntasks=4 --gres=gpu:v100:1,nvme:9 --mem=1G");
  EXPECT_EQ(size_of(given + "resources: {cpus: 4, gpus: 2}"),
            "--nodes=1-4 --ntasks=4 --gres=gpu:v100:2,nvme:9");
  EXPECT_EQ(size_of(given + "resources: {cpus: 8, gpus: 1, memory: 1Gi}"),
            "--gres=gpu:v100:1,nvme:9 --mem=1G --nodes=1 --ntasks=4 --cpus-per-task=2");
  EXPECT_EQ(
      size_of(given + "resources: {cpus: 2, gpus: 1, memory: 1Gi}"),
      "--gres=gpu:v100:1,nvme:9 --mem=1G --nodes=1 --ntasks=4 --cpus-per-task=2 --overcommit");
}

TEST(JobSize, DropsWordsThatCountByWhatHasChanged) {
  const std::string given =
      script("--gpus=2 --cpus-per-gpu=3 --mem-per-cpu=1G", "gpus: 2, cpus: 6, memory: 6Gi", 1);

  EXPECT_EQ(size_of(given + "resources: {gpus: 4, cpus: 6, memory: 6Gi}"),
            "--nodes=1 --ntasks-per-node=1 --cpus-per-task=6 --gres=gpu:4 --mem=6144M");
  EXPECT_EQ(size_of(given + "resources: {gpus: 2, cpus: 6, memory: 6Gi}\ndistributed: {nodes: 2}"),
            "--nodes=2 --ntasks-per-node=1 --cpus-per-task=6 --gres=gpu:2 --mem=6144M");
}

TEST(JobSize, KeepsTheWordsOfTasksThatWereSpread) {
  EXPECT_EQ(
      size_of(script("--ntasks=9 --mem-per-cpu=1G", "cpus: 9, memory: 9Gi", 1, "ntasks: 9, ") +
              "resources: {cpus: 5, memory: 5Gi}\ndistributed: {nodes: 2}"),
      "--ntasks=9 --mem-per-cpu=1G");
}

}  // namespace
}  // namespace drover::engines::slurm
