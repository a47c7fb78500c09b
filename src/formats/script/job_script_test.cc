#include "base/testing.h"
#include "formats/sbatch/to_spec.h"
#include "formats/sbatch/variables.h"
#include "formats/spec_file.h"
#include "model/gang.h"

namespace drover::formats {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using Cases = std::vector<std::pair<std::string, std::string>>;

Result<SpecFile> read(const std::string& body) {
  return read_spec_file("jobs/p.sh", "#!/bin/sh\n" + body,
                        {.env = {{"A", "1"}, {"B", "2"}, {"SLURM_CONF", "c"}}});
}

WorkloadSpec spec_of(const std::string& options) {
  return must(read("#SBATCH " + options)).spec;
}

std::vector<std::string> warnings_of(const std::string& body) {
  std::vector<std::string> warnings;
  for (const Error& warning : must(read(body)).warnings) {
    warnings.push_back(formatted("{}: {}", warning.line, warning.message));
  }
  return warnings;
}

TEST(Licenses, AreCountedByName) {
  EXPECT_EQ(spec_of("-L a,b@db:2,a:3").resources.licenses, (Licenses{{"a", 4}, {"b@db", 2}}));
  for (const char* value : {"a:0", "a:x", ":2", "'a|b'", "a:9223372036854775807"}) {
    EXPECT_THAT(error_of(read(formatted("#SBATCH --licenses={}", value))),
                StartsWith("jobs/p.sh:2: --licenses: "));
  }
}

TEST(Directives, AreReadAsSlurmReadsThem) {
  for (const auto& [body, name] : Cases{{"true\n#SBATCH -J late", "p.sh"},
                                        {"\n# c\n   # c\n\n#SBATCH -J a", "a"},
                                        {"  #SBATCH -J a", "p.sh"},
                                        {"\t#SBATCH -J a\n#SBATCH -J b", "b"},
                                        {"# SBATCH -J a", "p.sh"},
                                        {"##SBATCH -J a", "p.sh"},
                                        {"#sbatch -J a", "p.sh"},
                                        {"#SBATCH-J a", "a"},
                                        {"#SBATCH\t-J\ta", "a"},
                                        {"#SBATCH\n#SBATCH -J a", "a"},
                                        {"#SBATCH -J \"a b\"", "a b"},
                                        {"#SBATCH --job-name='a b'", "a b"},
                                        {"#SBATCH -J a # it's -J b", "a"},
                                        {"#SBATCH -J a#b", "a"},
                                        {"#SBATCH -J \"a#b\"", "a#b"},
                                        {"#SBATCH -J a\\#b", "a#b"},
                                        {"#SBATCH -J $USER", "$USER"},
                                        {"#SBATCH --job-name=", "p.sh"},
                                        {"#SBATCH --job-name x -t5 -N2", "x"},
                                        {"#SBATCH --job=a --part=main", "a"},
                                        {"#SBATCH -J a\n#SBATCH -J b", "b"},
                                        {"#SBATCH -J=eq", "=eq"},
                                        {"#SBATCH -HOJa", "a"},
                                        {"#SBATCH --nice -k -J a", "a"},
                                        {"#SBATCH -J a \\\n -J b", "a"},
                                        {"#SLURM -J old", "old"},
                                        {"#SLURM settings follow", "p.sh"},
                                        {"#PBS -N pbs", "pbs"},
                                        {"#BSUB -J lsf", "lsf"},
                                        {"#SBATCH -J a\n#PBS -N pbs", "a"},
                                        {"#PBS -N pbs\n#SBATCH --ignore-pbs", "p.sh"}}) {
    EXPECT_EQ(must(read(body)).spec.name, name) << body;
  }
}

TEST(Directives, AreRefusedWithLineAndHint) {
  for (const auto& [options, complaint] :
       Cases{{"-J a\\ b", "\"b\" is not an option"},
             {"-J a b", "put quotes around"},
             {"--job-name = x", "\"x\" is not an option"},
             {"-J \"open", "never closed"},
             {"--tim=5", "--time, --time-min"},
             {"--node=2", "--nodefile, --nodelist, --nodes"},
             {"--partion=a", "did you mean --partition?"},
             {"-Z", "\"-Z\" is not an option"},
             {"-J", "needs a value"},
             {"--hold=yes", "takes no value"},
             {"–J dash", "typographic"},
             {"-t junk\n#SBATCH -t 5", "--time: \"junk\""},
             {"-t <hours>", "placeholder"},
             {"-d afterok:$ID", "expands no variables"},
             {"-n0", "--ntasks"},
             {"-a 5-1", "backwards"},
             {"--mem=1G --mem-per-cpu=1G", "together with --mem"},
             {"-n 1000000 -c 1000000", "more CPUs"},
             {"--open-mode=x", "append or truncate"},
             {"--signal=USR1@70000", "a signal and a time"},
             {"--signal=B:FOO", "not a signal"},
             {"-d afterok:1,afterok:2?afterok:3", "both , and ?"},
             {"-N2 -G1", "cannot be spread"},
             {"hetjob", "heterogeneous"}}) {
    EXPECT_THAT(error_of(read("#SBATCH " + options)),
                AllOf(StartsWith("jobs/p.sh:2: "), HasSubstr(complaint), HasSubstr("hint: ")));
  }
}

TEST(Options, SizeThePod) {
  for (const auto& [options, resources] :
       Cases{{"-N1", "{}"},
             {"--mem=0", "{}"},
             {"-n4 -c2", R"({"cpus":8})"},
             {"-N2 -n5", R"({"cpus":3})"},
             {"--tasks-per-node 2 --mem-per-cpu=1G", R"({"cpus":2,"memory":"2Gi"})"},
             {"--mem-per-cpu=500", R"({"memory":"500Mi"})"},
             {"-n8 -c2 --overcommit", R"({"cpus":2})"},
             {"-c2 --mincpus=6", R"({"cpus":6})"},
             {"--gres=gpu:1 --gres=gpu:2", R"({"gpus":2})"},
             {"-N2 -G8", R"({"gpus":4})"},
             {"-n2 --gpus-per-task=l40s:2", R"({"gpus":4,"cpus":2})"},
             {"-G2 --cpus-per-gpu=3 --mem-per-gpu=4G", R"({"gpus":2,"cpus":6,"memory":"8Gi"})"},
             {"-G2 --ntasks-per-gpu=2", R"({"gpus":2,"cpus":4})"},
             {"-n4 --ntasks-per-gpu=2", R"({"gpus":2,"cpus":4})"},
             {"-n2 --tres-per-task=cpu=3,gres/gpu=1", R"({"gpus":2,"cpus":6})"},
             {"--exclusive", R"({"exclusive":true})"},
             {"--exclusive=user", "{}"}}) {
    EXPECT_EQ(to_json(spec_of(options).resources), resources) << options;
  }
}

TEST(Options, AskForTheFewestNodesThatHoldTheJob) {
  EXPECT_FALSE(spec_of("-N 1-2").distributed);
  EXPECT_FALSE(spec_of("-N2 -n1").distributed);
  EXPECT_EQ(spec_of("-N2").distributed->nodes, 2);
  EXPECT_EQ(spec_of("-n9 --ntasks-per-node=4").distributed->nodes, 3);
}

TEST(Options, AreReportedAsGivenOrNull) {
  EXPECT_EQ(to_json(spec_of("-J a -t 1:01 -c4 --gres=gpu:2 --mem=0 -p x,y -a [0-4]").batch),
            R"({"jobName":"a","timeLimitSeconds":120,"nodes":null,"ntasks":null,)"
            R"("ntasksPerNode":null,"cpusPerTask":4,"gpusPerNode":2,"memoryPerNodeMiB":0,)"
            R"("memoryPerCpuMiB":null,"partition":"x,y","account":null,"array":"[0-4]",)"
            R"("requeue":null,"scriptPath":null,"interactive":false,"variables":{},)"
            R"("request":{"options":["--cpus-per-task=4","--gres=gpu:2","--mem=0"],)"
            R"("resources":{"gpus":2,"cpus":4},"pods":1}})");
}

TEST(Options, ThatDroverLeavesToSlurmAreKeptAsWords) {
  const WorkloadSpec spec = spec_of(
      "-q a -C 'x&y' -k --res r -q b -L scratch -w n1 -J j -t1 -H -o o -M c --uid=0 --wait "
      "--mail-type=END --container-image=i --exclusive=user -N1-2");
  EXPECT_THAT(spec.slurm_options,
              ElementsAre("--constraint=x&y", "--no-kill", "--reservation=r", "--qos=b",
                          "--licenses=scratch", "--nodelist=n1", "--container-image=i"));
  EXPECT_THAT(spec.batch->request->options, ElementsAre("--exclusive=user", "--nodes=1-2"));
}

TEST(Options, WithNoEffectHereReachSlurmButForThoseOfTheCommandAndItsCluster) {
  std::vector<std::string_view> withheld;
  for (const sbatch::OptionKind& kind : sbatch::all_options()) {
    if (kind.why_idle.empty() || kind.concerns_command() || sbatch::is_passed_on(kind)) continue;
    withheld.push_back(kind.name);
  }
  EXPECT_THAT(withheld, ElementsAre("cluster-constraint", "clusters", "gid", "uid"));
}

TEST(Options, OfASitesPluginNeedASlurmPool) {
  int questions = 0;
  const auto read_for_slurm = [&](const std::string& body) {
    return read_spec_file("p.sh", "#!/bin/sh\n" + body,
                          {.has_slurm_pool = [&] { return ++questions > 0; }});
  };
  EXPECT_FALSE(must(read_for_slurm("#SBATCH -n2 --comment=a")).depends_on_pool());
  EXPECT_THAT(error_of(read_for_slurm("#SBATCH --tim=5")), HasSubstr("ambiguous"));
  EXPECT_EQ(questions, 0);

  SpecFile file =
      must(read_for_slurm("#SBATCH -q a --uid=0 -G v100:1\n#SBATCH --ssd 5 --x11 --mps=on"));
  EXPECT_THAT(file.spec.slurm_options, ElementsAre("--qos=a", "--ssd=5", "--x11", "--mps=on"));
  EXPECT_THAT(describe(*file.local_refusal), StartsWith("p.sh:3: \"--ssd\" is not an option"));

  file.assume_slurm_pool();
  EXPECT_FALSE(file.local_refusal);
  ASSERT_EQ(file.warnings.size(), 1);
  EXPECT_THAT(file.warnings[0].message, StartsWith("--uid"));
}

TEST(Options, FillTheSpec) {
  const WorkloadSpec spec = spec_of("-p x,y -A lab -t0 -D sub -H --requeue --comment=hi -b now+5");
  EXPECT_EQ(
      formatted("{} {} {} {}", spec.queue, spec.project, spec.work_dir, spec.labels.at("comment")),
      "x lab sub hi");
  EXPECT_TRUE(spec.hold && spec.preemptible == true && !spec.time_limit);
  EXPECT_TRUE(spec.begin == TimePoint(5s));
  EXPECT_EQ(spec_of("--requeue --no-requeue").preemptible, false);
  must(validate(spec_of("--comment=" + std::string(254, 'x') + "é")));
}

TEST(Options, NameTheOutputFiles) {
  EXPECT_EQ(to_json(spec_of("").streams), R"({"output":"slurm-%j.out"})");
  EXPECT_EQ(to_json(spec_of("-a 1-3").streams), R"({"output":"slurm-%A_%a.out"})");
  EXPECT_EQ(to_json(spec_of("-o a -e a").streams), R"({"output":"a"})");
  EXPECT_EQ(to_json(spec_of("-i i -o o -e e --open-mode=append").streams),
            R"({"input":"i","output":"o","error":"e","append":true})");
}

TEST(Options, GiveDependencies) {
  const auto described = [](const WorkloadSpec& spec) {
    std::vector<std::string> each;
    each.reserve(spec.depends_on.size());
    for (const Dependency& one : spec.depends_on) {
      each.push_back(
          formatted("{} {} {}", one.workload, name_of(one.outcome), one.delay.value_or(0s) / 1min));
    }
    return each;
  };
  const WorkloadSpec all = spec_of("-d afterok:1:2_*,singleton,afternotok:3_7");
  EXPECT_TRUE(all.singleton && !all.depends_on_any);
  EXPECT_THAT(described(all), ElementsAre("1 success 0", "2 success 0", "3_7 failure 0"));

  const WorkloadSpec any = spec_of("-d aftercorr:1?after:2+5?afterburstbuffer:3");
  EXPECT_TRUE(any.depends_on_any);
  EXPECT_THAT(described(any), ElementsAre("1 corresponding 0", "2 start 5", "3 any 0"));
  EXPECT_THAT(warnings_of("#SBATCH -d afterok:1+5"), ElementsAre(HasSubstr("+MINUTES")));
}

TEST(Options, GiveTheSignalBeforeTheTimeLimit) {
  for (const auto& [value, signal] :
       Cases{{"USR1", R"({"signal":"USR1","before":"1m","to":"steps"})"},
             {"B:SIGTERM@90", R"({"signal":"TERM","before":"1m30s","to":"command"})"},
             {"rb:12@5", R"({"signal":"USR2","before":"5s","to":"command"})"}}) {
    EXPECT_EQ(to_json(spec_of("--signal=" + value).time_limit_signal), signal);
  }
}

TEST(Options, SpreadTheTotalOfGpusOverTheNodes) {
  std::vector<std::string> pods;
  for (const Member& pod : members_of(spec_of("-N3 -G4 --cpus-per-gpu=2"))) {
    pods.push_back(to_json(pod.resources) + (pod.duty == Duty::idles ? " idles" : ""));
  }
  EXPECT_THAT(pods, ElementsAre(R"({"gpus":2,"cpus":4})", R"({"gpus":1,"cpus":2} idles)",
                                R"({"gpus":1,"cpus":2} idles)"));
}

TEST(Options, GiveEachNodeWhatItsTasksNeed) {
  const auto total = [](const std::string& options) {
    const Resources sum = total_of(groups_of(spec_of(options)));
    return formatted("{} {}", format_milli(sum.cpus), format_milli(sum.gpus));
  };
  EXPECT_EQ(total("-N2 -n3 -c2 --gpus-per-task=1"), "6 3");
  EXPECT_EQ(total("-N2 -G6 --gpus-per-task=2"), "3 6");
  EXPECT_EQ(total("-n5 --ntasks-per-node=4"), "8 0");
}

TEST(Variables, StandForOptions) {
  const sbatch::Options options = must(sbatch::options_in({{"SBATCH_TIMELIMIT", "5"},
                                                           {"SBATCH_WAIT", "0"},
                                                           {"SBATCH_REQUEUE", "yes"},
                                                           {"SBATCH_NODES", "2"}}));
  ASSERT_EQ(options.all().size(), 2);
  EXPECT_EQ(options.last("time")->value, "5");
  EXPECT_NE(options.last("requeue"), nullptr);
}

TEST(Options, ChooseWhatIsExported) {
  EXPECT_EQ(spec_of("").origin.env.size(), 3);
  EXPECT_EQ(spec_of("--export=ALL,C=3").origin.env.size(), 3);
  EXPECT_EQ(to_json(spec_of("--export=NONE").origin.env), R"({"SLURM_CONF":"c"})");
  const WorkloadSpec spec = spec_of("--export=\"A,C='x,y',D=a=b\"");
  EXPECT_EQ(to_json(spec.origin.env), R"({"A":"1","SLURM_CONF":"c"})");
  EXPECT_EQ(to_json(spec.env), R"({"C":"x,y","D":"a=b"})");
}

TEST(Options, LocateARefusalAtTheirLine) {
  const SpecFile file = must(
      read("#SBATCH -p q\n#SBATCH -A a\n#SBATCH -G2\n#SBATCH -c2\n#SBATCH --mem=1\n#SBATCH -t1\n"
           "#SBATCH -N2\n#SBATCH -d afterok:1\n#SBATCH -o o\n#SBATCH -D d\n"));
  int line = 1;
  for (const char* field :
       {"queue", "project", "resources.gpus", "resources.cpus", "resources.memory", "timeLimit",
        "distributed.nodes", "dependsOn[0].workload", "streams.output", "workDir"}) {
    EXPECT_EQ(file.locate({.field = field}).line, ++line) << field;
  }
  EXPECT_EQ(file.locate({.field = "streams.error"}).file, "");
}

TEST(Warnings, NameEachOptionWithNoEffect) {
  EXPECT_THAT(warnings_of("#SBATCH --switches=1\n#SBATCH --gres=gpu:v100:1,nvme:9\n"
                          "#SBATCH --res=a\n#SBATCH --stepmgr\n#SBATCH --image=a"),
              ElementsAre(StartsWith("2: --switches has no effect"), HasSubstr("nvme:9"),
                          HasSubstr("v100"), StartsWith("4: --reservation"),
                          StartsWith("5: --stepmgr"), StartsWith("6: --image")));
}

TEST(Warnings, NameIgnoredDirectivesOutsideHereDocuments) {
  EXPECT_THAT(warnings_of(" #SBATCH -t1\ncat <<-'EOF' >next.sh\n#SBATCH -t2\nsrun a\n\tEOF\n"
                          "x=$((1 << 3))\n#SBATCH -t3"),
              ElementsAre("2: this #SBATCH line is ignored, because it is indented",
                          HasSubstr("8: this #SBATCH line is ignored, because it follows the "
                                    "command on line 3")));
}

TEST(OtherSchedulers, PbsIsTranslated) {
  const std::string body =
      "#PBS -l nodes=1:ppn=4:gpus=2,mem=4gb,walltime=90 -q gpu\n#PBS -V -j oe -M me\n"
      "cd $PBS_O_WORKDIR";
  const WorkloadSpec spec = must(read(body)).spec;
  EXPECT_EQ(to_json(spec.resources), R"({"gpus":2,"cpus":4,"memory":"4Gi"})");
  EXPECT_TRUE(spec.time_limit == 2min && spec.queue == "gpu");
  EXPECT_THAT(warnings_of(body), ElementsAre("3: #PBS \"-M me\" has no effect here",
                                             "4: PBS_* variables are not set here"));
}

TEST(OtherSchedulers, LsfIsTranslated) {
  const WorkloadSpec spec =
      must(read("#BSUB -J \"a[1-4]%2\" -W 1:30 -n 2\n#BSUB -o %J.%I -gpu \"num=1\"")).spec;
  EXPECT_EQ(to_json(spec.resources), R"({"gpus":1,"cpus":2})");
  EXPECT_EQ(formatted("{} {} {}", spec.name, spec.array->text(), spec.streams.output),
            "a 1-4%2 %A.%a");
  EXPECT_TRUE(spec.time_limit == 90min);
}

}  // namespace
}  // namespace drover::formats
