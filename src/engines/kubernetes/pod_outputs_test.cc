#include "engines/kubernetes/pod_outputs.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "base/exec_stream.h"
#include "base/random.h"
#include "base/text.h"
#include "os/file.h"

namespace drover::engines::kubernetes {
namespace {

namespace contract = protocol::kubernetes;
using testing::HasSubstr;
using testing::UnorderedElementsAre;
using Names = std::vector<std::string>;

class PodOutputs : public testing::Test {
 protected:
  ~PodOutputs() override { (void)os::remove_tree(top); }

  /// From a pod that lists these files, answers each read with the next piece, and then goes.
  Result<std::string> fetch(std::vector<contract::OutputFile> files, Names pieces) {
    pieces.insert(pieces.begin(), {"", to_json(contract::OutputList{.files = std::move(files)})});
    std::array<int, 2> ends{};
    ::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
    const Fd pod(ends[1]);
    for (const std::string& piece : pieces) {
      TRY(os::write_all(pod.get(), encode_frame(exec_stream::output,
                                                encode_frame(contract::frame::answer, piece))));
    }
    ::shutdown(pod.get(), SHUT_WR);
    PodLink link(Fd{ends[0]}, largest_answer_of_outputs);
    return fetch_outputs(link, top + "/7", Bytes{5000});
  }

  [[nodiscard]] Names names_in(const std::string& path) const {
    return os::list_directory(top + path).value_or(Names());
  }

  std::string top = formatted("{}outputs-{}", testing::TempDir(), to_hex(random_bytes(6)));
};

TEST_F(PodOutputs, NoNameLeadsOutside) {
  for (const std::string& path : Names{"../a", "/a", "b/../../a", "", "b//a", {"a\0b", 3}}) {
    EXPECT_THAT(fetch({{path, 1}}, {"x"}).error().message, HasSubstr("no runner would"));
    EXPECT_EQ(names_in(""), Names());
  }
}

TEST_F(PodOutputs, NoMoreIsWrittenThanWasListedOrThanTheLimitAllows) {
  const auto omission =
      fetch({{"huge", INT64_MAX}, {"a/b", 2}, {"c/d", 3}, {"e", 4}}, {"too long", "fits"});

  EXPECT_THAT(omission.value_or(""), HasSubstr("\"c/d\" (it is over the pool's outputsSize"));
  EXPECT_THAT(omission.value_or(""), HasSubstr("and 1 other file"));
  EXPECT_THAT(names_in("/7"), UnorderedElementsAre("a", "e"));
  EXPECT_EQ(os::read_file(top + "/7/a/b").value_or(""), "to");
}

TEST_F(PodOutputs, TheEarlierOnesStayUntilAllTheNewOnesHaveCome) {
  EXPECT_EQ(fetch({{"old", 1}}, {"x"}).value_or("?"), "");

  EXPECT_EQ(fetch({{"new", 2}}, {"x"}).error().code, ErrorCode::Unavailable);
  EXPECT_EQ(names_in(""), Names{"7"});
  EXPECT_EQ(names_in("/7"), Names{"old"});

  EXPECT_EQ(fetch({{"new", 2}}, {"x", "y"}).value_or("?"), "");
  EXPECT_EQ(names_in("/7"), Names{"new"});
}

}  // namespace
}  // namespace drover::engines::kubernetes
