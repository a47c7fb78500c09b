#include "runner/containers/pull_failure.h"

#include <gtest/gtest.h>

namespace drover::runner::containers {
namespace {

bool says(std::string_view words, std::string_view image, std::string_view errors) {
  const protocol::Containers containers{.logins = {{"nvcr.io", "$oauthtoken", "nvapi-1"}}};
  return explain_pull_failure(containers, image, errors).value().message.find(words) !=
         std::string::npos;
}

TEST(PullFailure, ADenialMayMeanThatThereIsNoSuchImage) {
  EXPECT_TRUE(says("no such image, or shows it only", "pytorhc",
                   "denied: requested access to the resource is denied\n"
                   "unauthorized: authentication required"));
  EXPECT_TRUE(says("no such image, or does not let this key", "nvcr.io/a/b:1",
                   R"(denied: {"errors": [{"code": "DENIED", "message": "Access Denied"}]})"));
}

TEST(PullFailure, TheImagesOwnNameIsNoEvidence) {
  EXPECT_TRUE(says("refused the key", "nvcr.io/x509/forbidden:1",
                   "reading manifest 1 in nvcr.io/x509/forbidden: unauthorized"));
}

TEST(PullFailure, APasswordIsNotRepeated) {
  EXPECT_TRUE(says("odd *** reply", "nvcr.io/a/b:1", "Error: odd nvapi-1 reply\nSee --help"));
}

}  // namespace
}  // namespace drover::runner::containers
