#include "base/unix_socket.h"

#include "base/testing.h"

namespace drover {
namespace {

TEST(UnixSocket, WorksAtAPathTooLongForAnAddress) {
  const ScratchDirectory scratch;
  const std::string directory = scratch / std::string(200, 'd');
  std::filesystem::create_directory(directory);
  EXPECT_EQ(connect_unix(directory + "/socket").error().code, ErrorCode::NotFound);

  const Fd listener = must(listen_unix(directory + "/socket"));
  EXPECT_EQ(error_of(connect_unix(directory + "/socket")), "no error");
}

}  // namespace
}  // namespace drover
