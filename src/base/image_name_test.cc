#include "base/image_name.h"

#include <gtest/gtest.h>

namespace drover {
namespace {

std::string in_full(std::string_view image) {
  const auto name = parse_image_name(image);
  return name ? name->text() : "refused";
}

TEST(ImageName, WithNoRegistryMeansDockerHub) {
  EXPECT_EQ(in_full("ubuntu"), "docker.io/library/ubuntu:latest");
  EXPECT_EQ(in_full("docker://index.docker.io/a/b:V1"), "docker.io/a/b:V1");
  EXPECT_EQ(in_full("localhost/a"), "localhost/a:latest");
  EXPECT_EQ(in_full("[::1]:5000/a:1"), "[::1]:5000/a:1");
  const std::string digest = "@sha256:" + std::string(64, 'a');
  EXPECT_EQ(in_full("nvcr.io/a:1" + digest), "nvcr.io/a" + digest);
}

TEST(ImageName, IsNeverAnOptionOrAUrl) {
  for (const char* image : {"", "-v", "-a.io/b", "a:-b", "a:", "a//b", "A", "a@b", "http://a/b"}) {
    EXPECT_EQ(in_full(image), "refused") << image;
  }
}

}  // namespace
}  // namespace drover
