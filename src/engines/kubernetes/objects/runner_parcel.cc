#define ZLIB_CONST
#include <zlib.h>

#include <new>

#include "engines/kubernetes/objects/names.h"
#include "model/pod_policy.h"

namespace drover::engines::kubernetes {
namespace {

/// A ConfigMap holds a mebibyte.
constexpr std::size_t part_size = 960U << 10U;

std::string gzipped(std::string_view bytes) {
  constexpr int with_gzip_header = 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + with_gzip_header,
                   MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);  // With that much room, one call does all.
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

}  // namespace

RunnerParcel parcel_of(std::string_view runner_program, const std::string& server) {
  const std::string packed = gzipped(runner_program);
  const std::string digest = short_digest(server + '\n' + packed);
  RunnerParcel parcel;
  for (std::size_t at = 0; at < packed.size(); at += part_size) {
    parcel.names.push_back(formatted("{}runner-{}-{}", own_object_prefix, digest, at / part_size));
    parcel.parts.push_back(packed.substr(at, part_size));
  }
  return parcel;
}

}  // namespace drover::engines::kubernetes
