#include "base/frame.h"

#include "base/testing.h"

namespace drover {
namespace {

TEST(FrameReader, FindsFramesHoweverTheStreamIsCut) {
  FrameReader reader;
  std::string seen;
  for (const char c : encode_frame('a', std::string(300, 'x')) + encode_frame('b', "")) {
    reader.feed({&c, 1});
    while (const auto frame = must(reader.next())) {
      seen += formatted("{}{} ", frame->channel, frame->payload.size());
    }
  }
  EXPECT_EQ(seen, "a300 b0 ");
}

TEST(FrameReader, RefusesAStreamThatIsNotFrames) {
  FrameReader reader;
  reader.feed("GET / HTTP/1.1");
  EXPECT_FALSE(reader.next());
}

}  // namespace
}  // namespace drover
