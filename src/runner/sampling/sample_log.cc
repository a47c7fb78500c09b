#include "runner/sampling/sample_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "base/mapping.h"
#include "os/file.h"
#include "protocol/sample_file.h"

namespace drover::runner::sampling {
namespace {

constexpr Duration pause_between_writes = 900ms;

}  // namespace

bool SampleLog::add(std::vector<protocol::Sample> samples) {
  if (samples.empty()) return false;
  lines_ += samples.size();
  for (protocol::Sample& sample : samples) {
    unwritten_ += to_json(sample) + '\n';
    all_.add(std::move(sample));
  }
  if (std::chrono::steady_clock::now() < due_) return false;
  flush();
  return true;
}

void SampleLog::flush() {
  if (lines_ == 0 || (is_whole_ && unwritten_.empty())) return;
  is_whole_ = (is_whole_ && lines_ <= 2 * all_.size() ? append() : rewrite()).has_value();
  unwritten_.clear();
  due_ = std::chrono::steady_clock::now() + pause_between_writes;
}

/// On NFS it is the closing that shows it to other machines.
Result<> SampleLog::append() const {
  const Fd file = TRY(os::open_file(path_, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK));
  return os::write_all(file.get(), unwritten_);
}

Result<> SampleLog::rewrite() {
  std::string text = protocol::sample_file_header(++edition_);
  for (const protocol::Sample& sample : Backlog(all_).take()) text += to_json(sample) + '\n';
  lines_ = all_.size();
  return swap_file(path_, text, mode_);
}

Result<> swap_file(const std::string& path, std::string_view bytes, mode_t mode) {
  const std::string draft = path + ".new";
  ::unlink(draft.c_str());
  TRY(os::open_file(draft, O_WRONLY | O_CREAT | O_EXCL, mode).and_then([&](Fd file) {
    return os::write_all(file.get(), bytes);
  }));
  if (std::rename(draft.c_str(), path.c_str()) != 0) return fail_errno("cannot write " + path);
  return {};
}

}  // namespace drover::runner::sampling
