#include "engines/kubernetes/log_collector.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "engines/kubernetes/log_copy.h"
#include "kube/fake_api.h"
#include "os/file.h"

namespace drover::engines::kubernetes {
namespace {

using kube::FakeApi;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::string line(int nanoseconds, std::string_view text) {
  return formatted("2026-03-01T09:30:05.{:09}+08:00 {}", nanoseconds, text);
}

TEST(LogLines, EachByteComesOnceWhereverTheConnectionIsCut) {
  const std::string served = line(1, "a\n") + line(5, "same\n") + line(5, "same\n") +
                             line(3, "late \xff\n") + line(6, "\n") + line(7, line(9, "\rbar"));
  const std::string written = "a\nsame\nsame\nlate \xff\n\n" + line(9, "\rbar");
  for (std::size_t cut = 0; cut <= served.size(); ++cut) {
    LogLines first({});
    std::string copied = first.feed(served.substr(0, cut)).bytes;
    LogLines second(first.position());
    second.feed("the rest of a line from before sinceTime\n");
    for (const char byte : served) {
      const LogLines::Output output = second.feed({&byte, 1});
      EXPECT_FALSE(output.follows_gap);
      copied += output.bytes;
    }
    EXPECT_EQ(copied, written) << cut;
  }
}

TEST(LogLines, ALineThatARotationSplitIsJoinedByItsText) {
  std::string bar;
  for (int step = 0; step < 2000; ++step) bar += formatted("\r{}/2000", step);
  LogLines first({});
  first.feed(line(1, bar));

  const auto joined = LogLines(first.position()).feed(line(2, bar.substr(9000) + "\rdone"));
  EXPECT_EQ(joined.bytes, "\rdone");
  EXPECT_FALSE(joined.follows_gap);
  EXPECT_TRUE(LogLines(first.position()).feed(line(2, "much later\n")).follows_gap);
}

TEST(LogCopy, KeepsTheHeadAndTheTailThroughRestarts) {
  const ScratchDirectory directory;
  std::string output;
  for (int number = 0; number < 1000; ++number) output += formatted("{:09}\n", number);
  for (std::size_t at = 0; at < output.size(); at += 333) {
    must(LogCopy(directory / "log", {4000}).append("", output.substr(at, 333), {}));
    std::ofstream(directory / "log", std::ios::app) << "written, but not marked";
  }
  must(LogCopy(directory / "log", {4000}).close(""));

  EXPECT_EQ(must(os::read_file(directory / "log")),
            output.substr(0, 2840) + LogCap{{4000}}.note() + output.substr(9000));
  EXPECT_EQ(LogCopy(directory / "log", {4000}).lost(), 10'000 - 2840 - 1000);
}

TEST(LogCopy, AWriteThatFindsNoRoomCanBeRepeated) {
  const ScratchDirectory directory;
  LogCopy copy(directory / "log", mebibytes(1));
  must(copy.append("", "first\n", {1, 6}));
  const std::string more(8000, 'x');
  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{4096, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &tight);
  const Result<> refused = copy.append("", more, {2, 8000});
  ::setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_FALSE(refused);
  EXPECT_EQ(copy.mark().position.nanoseconds, 1);
  must(copy.append("", more, {2, 8000}));
  EXPECT_EQ(must(os::read_file(directory / "log")), "first\n" + more);
}

FakeApi::Reply pod_that_is(std::string_view state, int restarts = 0,
                           std::string_view policy = "Never") {
  return {formatted(R"({{"metadata":{{"uid":"u"}},"spec":{{"restartPolicy":"{}"}},"status":{{)"
                    R"("containerStatuses":[{{"name":"main","containerID":"c","restartCount":{},)"
                    R"("state":{{"{}":{{}}}}}}]}}}})",
                    policy, restarts, state)};
}

struct Collection {
  explicit Collection(std::vector<FakeApi::Reply> replies) : api(std::move(replies)) {}

  std::string finish(bool is_reachable = true) {
    collector.finish(source, is_reachable, [&](std::int64_t bytes) { lost.put(bytes); });
    EXPECT_EQ(lost.take(), 0);
    return os::read_file(source.path).value_or("");
  }

  std::string target_of_request(int number) {
    while (--number > 0) api.requests.take();
    return api.requests.take().target;
  }

  FakeApi api;
  LogSource source{{"n", "p", "main"}, "u", 0, api.directory / "logs/log", mebibytes(1)};
  kube::Inbox<std::int64_t> lost;
  LogCollector collector{std::make_shared<kube::Client>(api.source(), kube::RunProgram())};
};

TEST(LogCollector, GoesOnThroughCutsAndOutagesAndNotesARotation) {
  Collection logs({pod_that_is("running"),
                   {line(1, "one\n") + line(2, "tw"), 200, FakeApi::End::cut},
                   FakeApi::refusal(503, "starting"),
                   pod_that_is("running"),
                   {line(1, "one\n") + line(2, "two\n") + "failed to create fsnotify watcher"},
                   pod_that_is("terminated"),
                   {line(9, "nine")}});
  logs.collector.follow(logs.source);
  EXPECT_THAT(logs.target_of_request(7),
              AllOf(HasSubstr("sinceTime=2026-03-01T01%3A30%3A04"), Not(HasSubstr("follow"))));

  const std::string copied = logs.finish();
  EXPECT_THAT(copied,
              AllOf(StartsWith("one\ntwo\n[drover: the node rotated"), EndsWith("]\nnine")));
  EXPECT_EQ(logs.finish(), copied);
  struct stat status{};
  ::stat(logs.source.path.c_str(), &status);
  EXPECT_EQ(status.st_mode & 0777, 0600);
}

TEST(LogCollector, AsksAgainWhenTheKubeletHasMissedARotation) {
  const std::string much = std::string(200'000, 'x') + '\n';
  Collection logs({pod_that_is("running"),
                   {line(1, much), 200, FakeApi::End::never},
                   {line(2, "next")},
                   pod_that_is("terminated"),
                   {line(2, "next\n")}});
  logs.collector.follow(logs.source);

  EXPECT_THAT(logs.target_of_request(3), HasSubstr("limitBytes"));
  EXPECT_THAT(logs.target_of_request(2), HasSubstr("sinceTime"));
  EXPECT_EQ(logs.finish(), much + "next\n");
}

TEST(LogCollector, TakesNothingFromTheNextInstance) {
  const auto restarted = pod_that_is("running", 1, "Always");
  Collection logs({pod_that_is("terminated", 0, "Always"),
                   {line(5, "second\n")},
                   restarted,
                   restarted,
                   {line(1, "first\n")},
                   restarted});

  EXPECT_EQ(logs.finish(), "first\n");
  EXPECT_THAT(logs.target_of_request(5), HasSubstr("previous=true"));
}

TEST(LogCollector, DoesNotWaitForALostNode) {
  Collection logs({pod_that_is("running"), {line(1, "one\n")}, pod_that_is("running")});
  logs.collector.follow(logs.source);
  logs.target_of_request(4);

  EXPECT_EQ(logs.finish(false), "one\n");
}

}  // namespace
}  // namespace drover::engines::kubernetes
