#include "engines/kubernetes/outcome.h"

#include "base/testing.h"
#include "base/yaml.h"
#include "engines/kubernetes/start_trouble.h"
#include "engines/kubernetes/turns.h"

namespace drover::engines::kubernetes {
namespace {

using testing::HasSubstr;

TimePoint at(int second) {
  return must(parse_time("2030-01-01")) + std::chrono::seconds(second);
}

/// A pod with Drover's installer, an init container and a main one. @N is a time, in seconds.
SeenPod pod_with(std::string fields) {
  for (auto mark = fields.find('@'); mark != std::string::npos; mark = fields.find('@')) {
    std::size_t length = 0;
    const int second = std::stoi(fields.substr(mark + 1), &length);
    fields.replace(mark, length + 1, '"' + format_time(at(second)) + '"');
  }
  Value pod = must(parse_yaml(R"(
metadata: {name: p}
spec:
  nodeName: n
  initContainers: [{name: drover-install, image: busybox}, {name: first}]
  containers: [{name: main, image: "nvcr.io/a/b:1"}])"));
  merge_patch(pod, must(parse_yaml(fields)));
  return read_seen_pod(pod);
}

std::string main_ended(int code, std::string_view more = "") {
  return formatted(
      "containerStatuses: [{}name: main, state: {}terminated: {}exitCode: {}, startedAt: @10, "
      "finishedAt: @70, {}{}]",
      "{", "{", "{", code, more, "}}}");
}

std::string saying(protocol::Exit exit) {
  exit.finished_at = at(11);
  return "message: " + to_json(to_json(exit));
}

PodEnding ending_of(const std::string& fields, const Events& events = {}) {
  return ending_of_pod(pod_with(fields), events, {}, at(50)).value_or(PodEnding{.message = "none"});
}

TEST(PodEnding, IsChargedFromTheFirstOfItsOwnContainers) {
  const PodEnding ending = ending_of("status: {" + main_ended(0) + R"(, initContainerStatuses: [
    {name: drover-install, state: {terminated: {startedAt: @1, finishedAt: @2}}},
    {name: first, state: {terminated: {startedAt: @5, finishedAt: @8}}}]})");

  EXPECT_EQ(ending.started_at, at(5));
  EXPECT_EQ(ending.finished_at, at(70));
  EXPECT_FALSE(ending.reason);
}

TEST(PodEnding, TakesNoTimeOrCodeFromItsRunnerAndIsNotMadeFreeByIt) {
  const std::string forged = saying({.cause = protocol::Cause::LaunchFailed, .signal = 9});

  const PodEnding ending = ending_of("status: {" + main_ended(3, forged) + "}");

  EXPECT_EQ(ending.finished_at, at(70));
  EXPECT_EQ(ending.exit_code, 3);
  EXPECT_FALSE(ending.signal);
  EXPECT_TRUE(ending.did_work);
}

TEST(PodEnding, IsItsOwnUnlessItWasToldToEndFirst) {
  const auto reason_if_deleted = [](const char* when, const std::string& words) {
    return ending_of(std::string("metadata: {deletionGracePeriodSeconds: 30, deletionTimestamp: ") +
                     when + "}\nstatus: {" + main_ended(1, words) + "}")
        .reason;
  };

  EXPECT_EQ(reason_if_deleted("@99", ""), Reason::Cancelled);
  EXPECT_EQ(reason_if_deleted("@101", ""), Reason::NonZeroExit);
  EXPECT_EQ(reason_if_deleted("@99", saying({})), Reason::NonZeroExit);
  EXPECT_EQ(reason_if_deleted("@99", saying({.cause = protocol::Cause::Terminated})),
            Reason::Cancelled);
}

TEST(PodEnding, TellsLackOfMemoryFromAFailedProbe) {
  const SeenEvent kill{.reason = "Killing", .message = "Container main failed liveness probe"};

  EXPECT_EQ(ending_of("status: {" + main_ended(137, "reason: OOMKilled") + "}").reason,
            Reason::OutOfMemory);
  const PodEnding probed = ending_of("status: {" + main_ended(137) + "}", {&kill});
  EXPECT_EQ(probed.reason, Reason::Unhealthy);
  EXPECT_EQ(probed.signal, 9);
}

TEST(PodEnding, OfARebootedNodeIsWhenItWasLastHeard) {
  const PodEnding ending = ending_of("status: {" + main_ended(255, "reason: Unknown") + "}");

  EXPECT_EQ(ending.reason, Reason::NodeFailure);
  EXPECT_EQ(ending.finished_at, at(50));
  EXPECT_FALSE(ending.exit_code);
}

TEST(PodEnding, OfAContainerThatItsKubeletForgotIsNotThatOfItsInitContainer) {
  const SeenPod pod = pod_with(R"(status: {phase: Failed, reason: Evicted,
    initContainerStatuses: [{name: first, state: {terminated: {startedAt: @5, finishedAt: @8}}}],
    containerStatuses: [{name: main, state: {terminated: {reason: ContainerStatusUnknown}}}]})");
  const auto end = [&](bool has_main_run) {
    return ending_of_pod(pod, {}, {.has_main_run = has_main_run}, at(50))
        .value_or(PodEnding{})
        .finished_at;
  };

  EXPECT_EQ(end(true), at(50));
  EXPECT_EQ(end(false), at(8));
}

TEST(PodEnding, OfAnEntryPointThatIsMissingIsFree) {
  const PodEnding ending = ending_of(R"(status: {containerStatuses: [{name: main, state:
    {terminated: {exitCode: 128, startedAt: "1970-01-01T00:00:00Z", finishedAt: @3,
     message: "executable file not found in $PATH"}}}]})");

  EXPECT_EQ(ending.reason, Reason::LaunchFailure);
  EXPECT_EQ(ending.exit_code, 127);
  EXPECT_FALSE(ending.did_work);
}

TEST(Instance, EndsInBackOffAndStaysEndedWhileTheNextRuns) {
  const auto pod = [](const char* now) {
    return pod_with(std::string("status: {containerStatuses: [{name: main, ") + now +
                    ", lastState: {terminated: {exitCode: 9, startedAt: @10, finishedAt: @20}}}]}");
  };
  const auto ending = [](const SeenPod& seen, int instance) {
    return ending_of_pod(as_instance(seen, instance), {}, {}, at(50));
  };
  const SeenPod waiting = pod("restartCount: 0, state: {waiting: {reason: CrashLoopBackOff}}");
  const SeenPod running = pod("restartCount: 1, state: {running: {startedAt: @30}}");

  EXPECT_EQ(ending(waiting, 0).value_or(PodEnding{}).exit_code, 9);
  EXPECT_FALSE(ending(waiting, 1));
  EXPECT_EQ(ending(running, 0).value_or(PodEnding{}).finished_at, at(20));
  EXPECT_FALSE(ending(running, 1));
  EXPECT_EQ(start_of_work(as_instance(running, 1)), at(30));
}

TEST(Upset, QueuesAgainOnlyWhatIsPreemptibleAndNotAtFault) {
  const auto reason = [](const char* status, bool preemptible) {
    return upset_of_pod(pod_with(status), preemptible, at(0)).value_or(Upset{}).reason;
  };
  const char* drained = "status: {conditions: [{type: DisruptionTarget, status: 'True'}]}";

  EXPECT_EQ(reason(drained, true), Reason::Preempted);
  EXPECT_EQ(reason(drained, false), Reason::Evicted);
  EXPECT_EQ(reason("status: {phase: Failed, reason: Evicted}", true), Reason::Evicted);
  EXPECT_EQ(reason("status: {phase: Failed, reason: DeadlineExceeded}", true), Reason::TimeLimit);
}

TEST(Upset, BeforeAnythingRanIsNoFailure) {
  Observation exit = as_exit({.reason = Reason::Cancelled});

  blame_upset({Reason::NodeFailure, "Lost"}, exit);

  EXPECT_EQ(exit.reason, Reason::Requeued);
  EXPECT_FALSE(exit.did_work);
}

TEST(Holdup, OfAPullIsFinalUnlessTheRegistryMayRecover) {
  const auto pulling = [](const std::string& errors) {
    return holdup_of_pod(pod_with("status: {containerStatuses: [{name: main, state: {waiting: "
                                  "{reason: ErrImagePull, message: '" +
                                  errors + "'}}}]}"),
                         {}, {{"nvcr.io", "ann"}});
  };

  EXPECT_FALSE(pulling("503 Service Unavailable").is_final);
  EXPECT_FALSE(pulling("429 Too Many Requests").is_final);
  EXPECT_TRUE(pulling("dial tcp: lookup nvcr.io: no such host").is_final);
  EXPECT_THAT(pulling("401 Unauthorized").message, HasSubstr("refused the key of ann"));
  EXPECT_THAT(pulling("nvcr.io/a/b:1: not found").message, HasSubstr("no such image or tag"));
}

TEST(Holdup, OfANewNamespaceOrAFullQuotaPasses) {
  const auto creating = [](const char* message) {
    const SeenEvent event{.subject_kind = "Job", .reason = "FailedCreate", .message = message};
    return holdup_of_creation({&event}).is_final;
  };

  EXPECT_FALSE(creating(R"(pods "p" is forbidden: serviceaccount "default" not found)"));
  EXPECT_FALSE(creating("is forbidden: exceeded quota: q, requested: pods=1, limited: pods=2"));
  EXPECT_TRUE(creating("is forbidden: exceeded quota: q, requested: pods=1, limited: pods=0"));
  EXPECT_TRUE(creating(R"(pods "p" is forbidden: violates PodSecurity "baseline:latest")"));
}

TEST(Turns, LetNoGangGoWhileAnotherHasAPartOfItsRoom) {
  Turns turns;
  EXPECT_TRUE(turns.may_go("a"));
  turns.note("a", true);
  EXPECT_FALSE(turns.may_go("b"));

  turns.note("a", false);

  EXPECT_FALSE(turns.may_go("a again"));
  EXPECT_TRUE(turns.may_go("b"));
}

}  // namespace
}  // namespace drover::engines::kubernetes
