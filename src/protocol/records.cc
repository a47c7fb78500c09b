#include "protocol/records.h"

#include <unistd.h>

#include <cerrno>

#include "base/mapping.h"

namespace drover::protocol {
namespace {

constexpr std::size_t block_size = 8192;
constexpr off_t claim_offset = 0;
constexpr off_t exit_offset = block_size;

Result<> write_bytes(int file, off_t offset, std::string_view bytes) {
  const auto written = ::pwrite(file, bytes.data(), bytes.size(), offset);
  if (written == std::ssize(bytes)) return {};
  return fail_errno("cannot write the runner's records", written < 0 ? errno : ENOSPC);
}

Result<> write_block(int file, off_t offset, std::string json) {
  json += '\0';
  if (json.size() > block_size) return fail(ErrorCode::TooLarge, "a runner's record is too long");
  return write_bytes(file, offset, json);
}

template <class Record>
Result<std::optional<Record>> read_block(int file, off_t offset) {
  std::string block(block_size, 0);
  if (::pread(file, block.data(), block.size(), offset) < 0) {
    return fail_errno("cannot read a runner's records");
  }
  auto record = from_own_json<Record>(std::string_view(block).substr(0, block.find('\0')));
  if (!record) return std::nullopt;
  return std::move(*record);
}

}  // namespace

Result<> clear_records(int file) {
  return write_bytes(file, 0, std::string(2 * block_size, 0));
}

Result<> write_record(int file, const Claim& claim) {
  return write_block(file, claim_offset, to_json(claim));
}

Result<> write_record(int file, const Exit& exit) {
  return write_block(file, exit_offset, to_json(exit));
}

Result<State> read_records(int file) {
  State state{.claim = TRY(read_block<Claim>(file, claim_offset)),
              .exit = TRY(read_block<Exit>(file, exit_offset))};
  if (state.exit && (!state.claim || state.exit->key != state.claim->key)) state.exit.reset();
  return state;
}

std::string backlog_path(const std::string& base) {
  return base + ".backlog";
}

void remove_runner_files(const std::string& base) {
  // The records go last, since runners are found by them.
  for (const auto& path :
       {socket_path(base), stop_path(base), backlog_path(base), records_path(base)}) {
    ::unlink(path.c_str());
  }
}

}  // namespace drover::protocol
