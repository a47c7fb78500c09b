#pragma once

// S3's requests and replies as text. They are signed here, since many a node's curl signs wrongly
// a key with a space or a query with a slash; and so the secret key never leaves this process.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "protocol/sources.h"

namespace drover::runner::sources {

/// Percent-encodes all but letters, digits and `-._~`.
std::string uri_encode(std::string_view text);

struct S3Request {
  std::string url;
  std::vector<std::string> headers;
};

/// A GET, with Signature Version 4 if the bucket has keys. With no `key`, of the bucket itself.
S3Request s3_request(const protocol::Bucket& bucket, std::string_view key,
                     const std::map<std::string, std::string>& query, TimePoint time);

struct S3Object {
  std::string key;
  std::int64_t size = 0;
};

struct S3Page {
  std::vector<S3Object> objects;
  std::string next;  ///< The token for the next page; empty on the last.
};

/// A reply to ListObjectsV2.
Result<S3Page> read_s3_page(std::string_view xml);

/// The text of the first element of that name; empty if there is none.
std::string xml_text(std::string_view xml, std::string_view name);

/// Where an object goes, below the copy's directory. Empty parts are dropped; nothing if a part is
/// "." or "..", or cannot be a file's name.
std::optional<std::string> path_for_key(std::string_view key);

}  // namespace drover::runner::sources
