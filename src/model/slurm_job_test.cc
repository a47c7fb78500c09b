#include "model/slurm_job.h"

#include "base/testing.h"

namespace drover {
namespace {

class Slurm : public testing::Test {
 protected:
  /// The values of the named variables, with - for one that is not set.
  std::string values_of(std::initializer_list<const char*> names, Environment env = {}) {
    job.placement.resources = spec.resources.counted();
    set_slurm_variables(job, env);
    std::string values;
    for (const char* name : names) values += (env.contains(name) ? env[name] : "-") + ' ';
    return values.substr(0, values.size() - 1);
  }

  WorkloadSpec spec{.name = "train", .project = "lab", .queue = "gpu", .batch = BatchOptions{}};
  SlurmJob job{.spec = spec, .id = 35, .user = "ann", .placement = {.node = "n1.example"}};
};

TEST_F(Slurm, DescribesAPlainJob) {
  EXPECT_EQ(values_of({"SLURM_JOBID", "SLURM_JOB_NAME", "SLURM_JOB_ACCOUNT", "SLURM_JOB_PARTITION",
                       "SLURM_NNODES", "SLURM_CPUS_ON_NODE", "SLURM_PROCID"}),
            "35 train lab gpu 1 1 0");
  EXPECT_EQ(values_of({"SLURM_NTASKS", "SLURM_CPUS_PER_TASK", "SLURM_JOB_GPUS",
                       "SLURM_MEM_PER_NODE", "SLURM_RESTART_COUNT"}),
            "- - - - -");
}

TEST_F(Slurm, FollowsFlagsThatOverrideTheScript) {
  const auto sizes = [&] {
    return values_of({"SLURM_NTASKS", "SLURM_CPUS_PER_TASK", "SLURM_MEM_PER_CPU",
                      "SLURM_MEM_PER_NODE", "SLURM_GPUS", "SLURM_JOB_GPUS"});
  };
  spec.batch = {.ntasks_per_node = 2,
                .cpus_per_task = 4,
                .memory_per_cpu_mi_b = 100,
                .variables = {{"SLURM_GPUS", "a100:2"}}};
  spec.resources = {whole(2), whole(8), mebibytes(800)};
  job.placement.gpus = {4, 5};
  EXPECT_EQ(sizes(), "2 4 100 - a100:2 4,5");

  spec.resources = {whole(1), whole(2), mebibytes(1024)};
  job.placement.gpus = {4};
  EXPECT_EQ(sizes(), "2 1 - 1024 1 4");
}

TEST_F(Slurm, GivesTheLastRunTheArraysId) {
  spec.array = must(Array::parse("1-7:3"));
  job.position = 1;
  EXPECT_EQ(values_of({"SLURM_JOB_ID", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID",
                       "SLURM_ARRAY_TASK_COUNT", "SLURM_ARRAY_TASK_MIN", "SLURM_ARRAY_TASK_MAX",
                       "SLURM_ARRAY_TASK_STEP"}),
            "37 35 4 3 1 7 3");
  EXPECT_EQ(expand_file_pattern("%A_%3a_%j_%b", job), "35_004_37_4");
  job.position = 2;
  EXPECT_EQ(job_id_of(job), 35);
}

TEST_F(Slurm, CountsRestarts) {
  job.attempt = 3;
  EXPECT_EQ(values_of({"SLURM_RESTART_COUNT"}), "2");
}

TEST_F(Slurm, ForgetsTheJobThatSubmittedIt) {
  EXPECT_EQ(values_of({"SLURM_ARRAY_TASK_ID", "SLURM_CONF", "TMPDIR"},
                      {{"SLURM_ARRAY_TASK_ID", "9"}, {"SLURM_CONF", "c"}, {"TMPDIR", "/scratch"}}),
            "- c /scratch");
}

TEST_F(Slurm, ExpandsFilePatterns) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"%j_%J", "35_35"},      {"%A_%a", "35_4294967294"},
      {"%x_%9u", "train_ann"}, {"%N_%n_%t_%s", "n1_0_0_batch"},
      {"%6j", "000035"},       {"%20j", "0000000035"},
      {"%%j", "%j"},           {"%z%j", "%z35"},
      {"a\\%j_%j", "a%j_%j"},  {"end%", "end%"},
      {"end%5", "end%5"}};
  for (const auto& [pattern, name] : cases) EXPECT_EQ(expand_file_pattern(pattern, job), name);
}

}  // namespace
}  // namespace drover
