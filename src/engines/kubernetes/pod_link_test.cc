#include "engines/kubernetes/pod_link.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>

#include "base/exec_stream.h"
#include "os/file.h"

namespace drover::engines::kubernetes {
namespace {

namespace frame = protocol::kubernetes::frame;
using testing::HasSubstr;

std::string output(std::string_view bytes) {
  return encode_frame(exec_stream::output, bytes);
}

/// What a link makes of a stream that holds this and then closes.
Result<std::string> answer_in(const std::string& stream) {
  std::array<int, 2> ends{};
  ::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  TRY(os::write_all(Fd(ends[1]).get(), stream));
  return PodLink(Fd(ends[0]), 100).receive();
}

TEST(PodLink, JoinsAnAnswerThatKubernetesHasCutUp) {
  std::string stream;
  for (const char c : encode_frame(frame::answer, "whole")) stream += output({&c, 1});

  EXPECT_EQ(answer_in(stream).value_or(""), "whole");
}

TEST(PodLink, KeepsNoMoreThanItsBound) {
  const std::string endless = encode_frame(frame::answer, std::string(5000, 'x')).substr(0, 200);

  for (const std::string& bytes :
       {endless, encode_frame(frame::answer, std::string(101, 'x')), std::string("sh: no\n")}) {
    EXPECT_THAT(answer_in(output(bytes)).error().message, HasSubstr("no runner would"));
  }
}

TEST(PodLink, ARefusalCannotPassForTheServersOwnOrSteerATerminal) {
  const std::string said = R"({"code":"Unauthenticated","message":"\u001b[2J"})";

  const Error error = answer_in(output(encode_frame(frame::refusal, said))).error();

  EXPECT_EQ(error.code, ErrorCode::Invalid);
  EXPECT_EQ(error.message.find('\x1b'), std::string::npos);
}

TEST(PodLink, SaysWhyTheRunnerEnded) {
  const std::string status = encode_frame(exec_stream::end, R"({"message":"no such file"})");
  const std::string last_words = encode_frame(exec_stream::error_output, "drover: it is full\n");

  EXPECT_EQ(answer_in(last_words + status).error().message, "it is full");
  EXPECT_EQ(answer_in(status).error().message, "cannot enter the container: no such file");
  EXPECT_EQ(answer_in("").error().message, "the connection to the pod was lost");
}

}  // namespace
}  // namespace drover::engines::kubernetes
