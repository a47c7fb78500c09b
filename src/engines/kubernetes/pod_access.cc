// Signals, the gate, news and inputs. Sessions are in pod_session.cc, and files in pod_files.cc.

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>

#include "base/text.h"
#include "engines/kubernetes/pod_link.h"
#include "engines/pod_launch.h"
#include "os/file.h"

namespace drover::engines::kubernetes {
namespace {

namespace contract = protocol::kubernetes;

constexpr std::size_t largest_answer = 32U << 10U;

/// For another pod's copy on the same volume, and for a copy to reach the disk.
constexpr Duration inputs_patience = 6h;

/// Each level takes a descriptor and some of the stack.
constexpr int deepest_input = 200;

/// Each piece of news may be a commit, and a pod can send as many as it likes.
constexpr int rest_after_news_ms = 200;

Result<> run_errand(const kube::Client& client, const PodName& pod, std::string_view container,
                    std::string_view part, const std::vector<std::string>& arguments = {}) {
  TRY(PodLink(TRY(start_part(client, pod, container, part, arguments)), largest_answer).receive());
  return {};
}

Result<> send_directory(PodLink& link, int directory, const std::string& prefix);

/// A link is sent as a link, and never followed.
Result<> send_entry(PodLink& link, int directory, const std::string& name, std::string path) {
  const std::string doing = "cannot read the input " + quote(path);
  struct stat facts{};
  if (::fstatat(directory, name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) != 0)
    return fail_errno(doing);
  if (path.size() >= PATH_MAX) return fail_errno(doing, ENAMETOOLONG);
  contract::InputEntry entry{
      std::move(path), facts.st_mode,
      TimePoint(facts.st_mtim.tv_sec * 1s + facts.st_mtim.tv_nsec / 1'000'000 * 1ms)};
  if (S_ISLNK(facts.st_mode)) {
    entry.target.resize(PATH_MAX);
    const auto length = ::readlinkat(directory, name.c_str(), entry.target.data(), PATH_MAX);
    if (length < 0) return fail_errno(doing);
    entry.target.resize(static_cast<std::size_t>(length));
    return link.send(contract::frame::entry, to_json(entry));
  }
  if (!S_ISDIR(facts.st_mode) && !S_ISREG(facts.st_mode)) return {};
  const Fd file = TRY(os::open_file_at(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
  TRY(link.send(contract::frame::entry, to_json(entry)));
  return S_ISDIR(facts.st_mode) ? send_directory(link, file.get(), entry.path + '/')
                                : link.send_content(file.get());
}

Result<> send_directory(PodLink& link, int directory, const std::string& prefix) {
  if (std::ranges::count(prefix, '/') > deepest_input) {
    return fail(ErrorCode::TooLarge,
                formatted("its inputs have directories more than {} deep", deepest_input),
                "flatten them");
  }
  for (const std::string& name : TRY(os::list_directory(directory))) {
    TRY(send_entry(link, directory, name, prefix + name));
  }
  return {};
}

}  // namespace

Result<> send_signal(const SharedClient& client, const PodName& pod, int number, SignalTarget to) {
  return run_errand(*client, pod, main_container, contract::part::signal,
                    {std::to_string(number), name_of(signal_for({}, number, to).to)});
}

Result<> announce_reader(const kube::Client& client, const PodName& pod,
                         const net::StopSignal& stop) {
  PodLink link(TRY(start_part(client, pod, main_container, contract::part::reader)), largest_answer,
               &stop);
  TRY(link.receive(contract::wait_for_reader));
  return {};
}

Result<> dismiss(const kube::Client& client, const PodName& pod, const net::StopSignal& stop) {
  TRY(PodLink(TRY(start_part(client, pod, main_container, contract::part::dismiss)), largest_answer,
              &stop)
          .receive());
  return {};
}

Result<> send_inputs(const SharedClient& client, const PodName& pod, const std::string& directory,
                     const net::StopSignal& stop) {
  PodLink link(TRY(start_part(*client, pod, contract::setup_container, contract::part::inputs)),
               largest_answer, &stop);
  if (TRY(link.receive(inputs_patience)) != contract::wanted) return {};
  const Fd root = TRY(os::open_file(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
  TRY(send_directory(link, root.get(), ""));
  TRY(link.send(contract::frame::done, ""));
  TRY(link.receive(inputs_patience));
  return {};
}

Result<> open_gate(const SharedClient& client, const PodName& pod) {
  return run_errand(*client, pod, contract::setup_container, contract::part::gate);
}

Result<> follow_news(const SharedClient& client, const NewsSource& source,
                     const std::function<void(PodNews)>& tell, const net::StopSignal& stop) {
  std::vector<std::string> order;
  if (source.samples) order.push_back(to_json(*source.samples));
  PodLink link(TRY(start_part(*client, source.pod, source.container, contract::part::news, order)),
               contract::largest_news, &stop);
  for (bool has_told = false;; has_told = true) {
    const Result<std::string> text = link.receive(longest_duration);
    if (stop.raised() || (has_told && link.has_exited())) return {};
    PodNews news = TRY(text.and_then(from_own_json<PodNews>));
    news.progress.message = pods_words(news.progress.message);
    if (auto& failure = news.progress.failure) failure->message = pods_words(failure->message);
    if (news.checkpoint_at) news.checkpoint_at = std::min(*news.checkpoint_at, now());
    tell(std::move(news));
    pollfd watched{stop.descriptor(), POLLIN, 0};
    ::poll(&watched, 1, rest_after_news_ms);
  }
}

}  // namespace drover::engines::kubernetes
