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
  if (!launch.run || !launch.run->reads_results) return {};
  results_.emplace(launch.run->result_bytes);
  are_results_last_ = !launch.run->post_process.empty();
  results_pipe_ = TRY(os::make_pipe());
  os::set_nonblocking(results_pipe_.read.get());
  return files.give_to_owner(results_pipe_.write.get());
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
  results_pipe_.write.reset();
}

void PodOutput::add_watched(std::vector<pollfd>& watched) const {
  for (const Stream& stream : streams_) {
    if (stream.pipe.read) watched.push_back({stream.pipe.read.get(), POLLIN, 0});
  }
  if (results_pipe_.read) watched.push_back({results_pipe_.read.get(), POLLIN, 0});
}

void PodOutput::append(LogWriter& log, std::string_view bytes) const {
  if (echo_ && &log == &streams_.front().log) echo_(bytes);
  log.append(bytes);
}

bool PodOutput::read_results(std::span<char> buffer) {
  Fd& source = results_pipe_.read;
  const auto bytes = source ? os::read_some(source.get(), buffer) : std::nullopt;
  if (!bytes || !results_) return false;
  if (bytes->empty()) source.reset();
  append(streams_.front().log, *bytes);
  results_->feed(*bytes);
  return true;
}

bool PodOutput::read() {
  std::array<char, 64U << 10U> buffer;
  // Two pipes keep no order between them, and an error more often follows output than precedes it.
  bool had_any = !are_results_last_ && read_results(buffer);
  for (auto& [pipe, log] : streams_) {
    const auto bytes = pipe.read ? os::read_some(pipe.read.get(), buffer) : std::nullopt;
    if (!bytes) continue;
    if (bytes->empty()) pipe.read.reset();
    append(log, *bytes);
    had_any = true;
  }
  return (are_results_last_ && read_results(buffer)) || had_any;
}

void PodOutput::say(std::string_view message) {
  append(streams_.front().log, formatted("drover: {}\n", message));
}

void PodOutput::drain() {
  close_inlets();
  // Bounded, since the pod may have handed its output to a process outside it.
  constexpr int most_reads = 64;
  for (int reads = 0; reads < most_reads && read(); ++reads) {
  }
  results_pipe_.read.reset();
  if (results_) results_->finish();
}

void PodOutput::close() {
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
