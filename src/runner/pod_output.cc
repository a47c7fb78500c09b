#include "runner/pod_output.h"

#include <algorithm>
#include <array>

namespace drover::runner {

Result<> PodOutput::open(const protocol::Launch& launch, PodFiles& files) {
  TRY(add(launch.log_path, launch.log_cap, files));
  streams_.front().log.copy_to(files.take_log_copy());
  for (std::size_t i = 1; launch.setup && i < launch.setup->containers.list.size(); ++i) {
    TRY(add(launch.setup->containers.list[i].log_path, launch.log_cap, files));
  }
  return {};
}

Result<> PodOutput::add(const std::string& path, Bytes cap, const PodFiles& files) {
  os::Pipe pipe = TRY(os::make_pipe());
  os::set_nonblocking(pipe.read.get());
  TRY(files.give_to_owner(pipe.write.get()));  // Or the pod could not open /dev/stdout.
  streams_.push_back({std::move(pipe), LogWriter(path, cap)});
  return {};
}

std::vector<int> PodOutput::inlets() const {
  std::vector<int> ends;
  ends.reserve(streams_.size());
  for (const Stream& stream : streams_) ends.push_back(stream.pipe.write.get());
  return ends;
}

void PodOutput::close_inlets() {
  for (Stream& stream : streams_) stream.pipe.write.reset();
}

void PodOutput::add_watched(std::vector<pollfd>& watched) const {
  for (const Stream& stream : streams_) {
    if (stream.pipe.read) watched.push_back({stream.pipe.read.get(), POLLIN, 0});
  }
}

void PodOutput::append(LogWriter& log, std::string_view bytes) const {
  if (echo_ && &log == &streams_.front().log) echo_(bytes);
  log.append(bytes);
}

bool PodOutput::read() {
  bool had_any = false;
  std::array<char, 64U << 10U> buffer;
  for (auto& [pipe, log] : streams_) {
    const auto bytes = pipe.read ? os::read_some(pipe.read.get(), buffer) : std::nullopt;
    if (!bytes) continue;
    if (bytes->empty()) pipe.read.reset();
    append(log, *bytes);
    had_any = true;
  }
  return had_any;
}

void PodOutput::say(std::string_view message) {
  append(streams_.front().log, formatted("drover: {}\n", message));
}

void PodOutput::close() {
  close_inlets();
  // Bounded, since the pod may have handed its output to a process outside it.
  constexpr int most_reads = 64;
  for (int reads = 0; reads < most_reads && read(); ++reads) {
  }
  for (auto& [pipe, log] : streams_) {
    pipe.read.reset();
    log.close();
  }
}

bool PodOutput::flush() {
  bool is_written = true;
  for (Stream& stream : streams_) is_written = stream.log.flush() && is_written;
  return is_written;
}

void PodOutput::sync() {
  for (Stream& stream : streams_) stream.log.sync();
}

bool PodOutput::is_behind() const {
  return std::ranges::any_of(streams_, [](const Stream& each) { return each.log.is_behind(); });
}

std::int64_t PodOutput::lost() const {
  std::int64_t sum = 0;
  for (const Stream& stream : streams_) sum += stream.log.lost();
  return sum;
}

}  // namespace drover::runner
