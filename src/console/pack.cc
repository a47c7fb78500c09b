#include "console/pack.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>

#include "base/text.h"

namespace drover::console {
namespace {

Failure damaged() {
  return fail(ErrorCode::Internal, "the pack of the console's files is damaged",
              "make it again with `npm run build` in web/");
}

}  // namespace

Result<PackedFiles> read_pack(std::string_view pack) {
  PackedFiles files;
  while (!pack.empty()) {
    const std::size_t end = pack.find('\n');
    if (end == std::string_view::npos) return damaged();
    const auto words = split(pack.substr(0, end), ' ');
    pack.remove_prefix(end + 1);
    const std::int64_t size = words.size() == 2 ? parse_integer(words[1]).value_or(-1) : -1;
    if (size < 0 || size > std::ssize(pack)) return damaged();
    files[words[0]] = pack.substr(0, static_cast<std::size_t>(size));
    pack.remove_prefix(static_cast<std::size_t>(size));
  }
  return files;
}

Result<std::string> gunzip(std::string_view packed) {
  constexpr int gzip_alone = 16 + MAX_WBITS;
  z_stream stream{};
  if (inflateInit2(&stream, gzip_alone) != Z_OK) return damaged();
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  std::string plain;
  std::array<char, 16384> buffer{};
  int status = Z_OK;
  while (status == Z_OK) {
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = buffer.size();
    status = ::inflate(&stream, Z_NO_FLUSH);
    plain.append(buffer.data(), buffer.size() - stream.avail_out);
  }
  ::inflateEnd(&stream);
  if (status != Z_STREAM_END) return damaged();
  return plain;
}

}  // namespace drover::console
