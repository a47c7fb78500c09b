#include "runner/sources/s3_request.h"

#include <gmock/gmock.h>

namespace drover::runner::sources {
namespace {

using testing::EndsWith;

TEST(S3Request, IsSignedAsInAmazonsExampleOfAListing) {
  const protocol::Bucket bucket{.endpoint = "https://examplebucket.s3.amazonaws.com",
                                .region = "us-east-1",
                                .access_key = "AKIAIOSFODNN7EXAMPLE",
                                .secret_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"};
  const S3Request request =
      s3_request(bucket, "", {{"max-keys", "2"}, {"prefix", "J"}}, *parse_time("2013-05-24"));

  EXPECT_THAT(request.headers.back(),
              EndsWith("=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
}

TEST(S3Request, GoesToAmazonWithoutAnEndpoint) {
  const auto url_of = [](const char* name, std::string_view key) {
    return s3_request({.region = "eu-west-1", .name = name}, key, {}, {}).url;
  };

  EXPECT_EQ(url_of("scans", ""), "https://scans.s3.eu-west-1.amazonaws.com/");
  EXPECT_EQ(url_of("scans", "/a b+c"), "https://scans.s3.eu-west-1.amazonaws.com//a%20b%2Bc");
  EXPECT_EQ(url_of("my.scans", "a"), "https://s3.eu-west-1.amazonaws.com/my.scans/a");
}

TEST(S3Page, HasItsKeysDecodedOnlyIfTheServerSaysThatItEncodedThem) {
  const auto key_in = [](std::string_view more) {
    return read_s3_page(formatted("<ListBucketResult><Contents><Key>a+%2B&amp;&#39;</Key>"
                                  "<Size>1</Size></Contents>{}</ListBucketResult>",
                                  more))
        ->objects.at(0)
        .key;
  };

  EXPECT_EQ(key_in(""), "a+%2B&'");
  EXPECT_EQ(key_in("<EncodingType>url</EncodingType>"), "a +&'");
}

TEST(S3Page, ThatIsCutShortIsNotTakenForTheLast) {
  EXPECT_FALSE(read_s3_page("<ListBucketResult><IsTruncated>false</IsTruncated>"));
  EXPECT_FALSE(
      read_s3_page("<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"));
}

}  // namespace
}  // namespace drover::runner::sources
