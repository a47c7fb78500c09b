#include "formats/trace.h"

#include <unistd.h>

#include <array>

#include "base/encoding.h"
#include "base/text.h"
#include "formats/archive/decompressor.h"
#include "formats/trace/readers.h"

namespace drover::formats {
namespace trace {

Result<> add_job(Trace& trace, TraceJob job) {
  if (trace.jobs.size() == most_jobs) {
    return fail(ErrorCode::TooLarge, formatted("the trace has more than {} jobs", most_jobs),
                "replay a shorter period");
  }
  trace.jobs.push_back(std::move(job));
  return {};
}

Result<> skip(Trace& trace, Skip cause) {
  ++trace.skipped[cause];
  return {};
}

Result<> require(const Header& header, Names columns, std::string_view hint) {
  if (header.has(columns)) return {};
  return fail({.message = "there is no column " + join({columns.begin(), columns.end()}, " or "),
               .hint = std::string(hint),
               .line = header.line});
}

}  // namespace trace

namespace {

constexpr Bytes largest_trace = mebibytes(1024);

bool needs_libarchive(int file) {
  std::array<char, 4> start{};
  if (::pread(file, start.data(), start.size(), 0) < 0) return false;
  const std::string_view magic(start.data(), start.size());
  return magic.starts_with("BZh") || magic == "\3757zX" || magic == "\x28\xb5\x2f\xfd";
}

}  // namespace

Result<std::string> read_decompressed(int file) {
  Decompressor decompressor;
  TRY(decompressor.open(file, !needs_libarchive(file)));  // zlib passes plain bytes through.
  std::string bytes;
  while (std::ssize(bytes) <= largest_trace.count) {
    const std::string_view block = TRY(decompressor.read());
    if (block.empty()) return bytes;
    bytes += block;
  }
  return fail(ErrorCode::TooLarge, "the file is over the limit of " + format_bytes(largest_trace),
              "replay a shorter period");
}

Result<Trace> read_trace(std::string_view bytes) {
  using namespace trace;
  const std::string text = decode_text(bytes).text;
  if (trim(text).empty()) {
    return fail(ErrorCode::Invalid, "the file is empty", "check the command that wrote it");
  }
  if (text.find('\0') != std::string::npos) {
    return fail(ErrorCode::Invalid, "the file is not text",
                "unpack it if it is an archive, or save it as CSV if it is a workbook");
  }
  for (const auto read : {read_history_json, read_swf, read_philly, read_history_csv, read_sacct}) {
    std::optional<Trace> found = TRY(read(text));
    if (!found) continue;
    if (!text.ends_with('\n') && !trim(text).ends_with('}')) {
      found->warnings.emplace_back("the last line has no end, so the file may have been cut short");
    }
    if (found->skipped.contains(Skip::array)) {
      found->warnings.emplace_back(
          "a list does not say how long an array's runs took; --history asks the server");
    }
    return std::move(*found);
  }
  std::string_view rest = trim(text);
  return fail(ErrorCode::Invalid,
              "this is no trace that Drover knows; it begins with " + quote(take_line(rest)),
              "give SWF, the Philly CSV, or the output of `sacct -P` or `drover list --csv` with "
              "its header");
}

}  // namespace drover::formats
