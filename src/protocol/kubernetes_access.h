#pragma once

// The parts of the runner that a server starts in a Kubernetes pod by exec. Their standard input
// and output carry frames, and they end when that input does. The rules of messages.h hold here
// too.

#include <optional>
#include <string>

#include "protocol/messages.h"
#include "protocol/samples.h"

namespace drover::protocol::kubernetes {

namespace part {
inline constexpr std::string_view session = "session";  ///< TOKEN. It speaks base/exec_stream.h.
inline constexpr std::string_view hang_up = "hang-up";  ///< TOKEN. Ends that session.
inline constexpr std::string_view signal = "signal";    ///< NUMBER RECIPIENTS
inline constexpr std::string_view gate = "gate";
inline constexpr std::string_view reader = "reader";  ///< The server is reading the log.
inline constexpr std::string_view news = "news";      ///< [ORDER]. It answers with News, often.
inline constexpr std::string_view files = "files";
inline constexpr std::string_view inputs = "inputs";
inline constexpr std::string_view dismiss = "dismiss";  ///< The server is done with the outputs.
}  // namespace part

namespace frame {
// From the pod: one of these as it begins, and one for each request.
inline constexpr char answer = 'A';
inline constexpr char refusal = 'N';  ///< A Refusal.

// To part::files, each with a FileRequest. The file that was last measured or read stays open.
inline constexpr char list = 'L';  ///< The answer is a list of os::DirectoryEntry.
inline constexpr char size = 'S';  ///< The answer is a decimal number.
inline constexpr char read = 'R';
inline constexpr char put = 'P';      ///< Its content follows.
inline constexpr char outputs = 'O';  ///< The answer is an OutputList.

// To part::inputs, if its first answer was `wanted`. Only the last of them is answered.
inline constexpr char entry = 'E';  ///< An InputEntry. A file's content follows.
inline constexpr char done = 'F';

inline constexpr char content = 'D';  ///< An empty one is the end of the file.
}  // namespace frame

inline constexpr std::string_view wanted = "wanted";
inline constexpr std::int64_t largest_read = 4 << 20;
inline constexpr std::size_t most_listed = 200'000;

/// A node serves only a log's newest file, and a server hears of a container a moment after its
/// start. So until part::reader, or for that long, the main container's runner writes no more than
/// about this much, as the node would serve it with each line's time.
inline constexpr std::int64_t most_unread_output = 1 << 20;
inline constexpr Duration wait_for_reader = 30s;

struct Refusal {
  ErrorCode code = ErrorCode::Invalid;
  std::string message;
  std::string hint;
};
DROVER_RECORD(Refusal, (), code, message, hint)

struct FileRequest {
  std::string path;
  std::int64_t offset = 0;
  std::int64_t most = 0;
  bool executable = false;
};
DROVER_RECORD(FileRequest, (), path, offset, most, executable)

/// A directory comes before what is in it.
struct InputEntry {
  std::string path;
  std::uint32_t mode = 0;  ///< With its type, as stat gives it.
  TimePoint modified_at;
  std::string target;  ///< Of a link.
};
DROVER_RECORD(InputEntry, (), path, mode, modified_at, target)

struct OutputFile {
  std::string path;  ///< Relative to the run's directory.
  std::int64_t size = 0;
  TimePoint modified_at;
  bool executable = false;
};
DROVER_RECORD(OutputFile, (), path, size, modified_at, executable)

struct OutputList {
  std::string directory;  ///< The run's, as a FileRequest names it. Empty, or it ends with a slash.
  std::vector<OutputFile> files;
  std::string omission;  ///< Why there are more than these.
};
DROVER_RECORD(OutputList, (), directory, files, omission)

inline constexpr std::size_t most_outputs = 10'000;
inline constexpr std::size_t deepest_output = 50;

/// As JSON, it has part::news send samples too.
struct SampleOrder {
  bool has_runner = true;  ///< Otherwise the part measures the container itself.
  int instance = 0;        ///< The container's restartCount.
  TimePoint after;
  Duration pause{};  ///< For which news may wait.
};
DROVER_RECORD(SampleOrder, (), has_runner, instance, after, pause)

struct News {
  Progress progress;
  std::optional<TimePoint> checkpoint_at;
  std::vector<Sample> samples;          ///< Each comes once.
  std::optional<Consumption> used;      ///< So far. It comes with samples.
  std::optional<TimePoint> offered_at;  ///< When its command ended, if it stays for its outputs.
};
DROVER_RECORD(News, (), progress, checkpoint_at, samples, used, offered_at)

inline constexpr std::size_t largest_news = 128U << 10U;

}  // namespace drover::protocol::kubernetes
