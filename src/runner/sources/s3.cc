// The objects under a prefix of a bucket, as files.

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <deque>
#include <set>
#include <thread>

#include "base/text.h"
#include "os/file.h"
#include "runner/sources/curl.h"
#include "runner/sources/kinds.h"

namespace drover::runner::sources {
namespace {

using protocol::Bucket;

constexpr int most_tries = 3;
constexpr int most_warnings = 20;

// A signature lasts 15 minutes, in which all of a batch's downloads must begin.
constexpr std::size_t batch_objects = 500;
constexpr Bytes batch_size = mebibytes(256);

struct Wanted : S3Object {
  std::string path;
  int tries = 0;
};

/// -1 if there is no such file.
std::int64_t size_of(const std::string& file) {
  struct stat facts{};
  return ::stat(file.c_str(), &facts) == 0 ? facts.st_size : -1;
}

std::string start_of(const std::string& file) {
  const Result<Fd> opened = os::open_file(file, O_RDONLY);
  return opened ? os::read_at(opened->get(), 0, 4096).value_or("") : "";
}

/// Of the reply, only its code is repeated: the rest may quote the request's keys.
Failure explain(const Bucket& bucket, int status, const std::string& body,
                const std::string& complaint) {
  if (status == 0) {
    return fail(ErrorCode::Unavailable,
                formatted("{} cannot reach the server: {}", this_node(), complaint),
                "check s3.endpoint; if the node needs a proxy, give the workload https_proxy");
  }
  const std::string code = printable(xml_text(body, "Code").substr(0, 64));
  if (code == "NoSuchBucket") {
    return fail(ErrorCode::NotFound, "there is no bucket " + bucket.name,
                "check s3.bucket and s3.endpoint");
  }
  if (code == "InvalidAccessKeyId" || code == "SignatureDoesNotMatch") {
    return fail(ErrorCode::Unauthenticated,
                formatted("the server refused the {} key ({})",
                          code == "InvalidAccessKeyId" ? "access" : "secret", code),
                "check the values of the source's two secrets");
  }
  if (status / 100 == 3 || code == "AuthorizationHeaderMalformed") {
    return fail(
        ErrorCode::Invalid,
        formatted("bucket {} is not in region {} at that endpoint", bucket.name, bucket.region),
        "check s3.region and s3.endpoint");
  }
  if (code == "AccessDenied" && bucket.access_key.empty()) {
    return fail(ErrorCode::Unauthenticated, formatted("bucket {} is not public", bucket.name),
                "give the source s3.accessKeySecret and s3.secretKeySecret");
  }
  if (code == "AccessDenied") {
    return fail(ErrorCode::Forbidden, formatted("the keys may not read bucket {}", bucket.name),
                "they need the rights to list it and to get its objects");
  }
  return fail(ErrorCode::Unavailable,
              formatted("the server answered with status {}{}", status,
                        code.empty() ? "" : formatted(" ({})", code)),
              code == "RequestTimeTooSkewed" ? "check the node's clock" : "");
}

class Copier {
 public:
  Copier(const Bucket& bucket, const Fetch& copy, Curl curl)
      : bucket_(bucket), copy_(copy), curl_(std::move(curl)) {}

  Result<> run() {
    TRY(plan(TRY(list())));
    while (!wanted_.empty()) TRY(get_batch());
    return {};
  }

 private:
  Result<S3Page> list_page(const std::string& token) const {
    std::map<std::string, std::string> query{{"list-type", "2"}, {"encoding-type", "url"}};
    if (!bucket_.prefix.empty()) query["prefix"] = bucket_.prefix;
    if (!token.empty()) query["continuation-token"] = token;
    const std::string file = copy_.scratch + "/list";
    for (int tries = 1;; ++tries) {
      ::unlink(file.c_str());
      const Curl::Outcome outcome = TRY(curl_.get({{s3_request(bucket_, "", query, now()), file}}));
      const int status = outcome.complaint.empty() ? outcome.statuses[0] : 0;
      if (status == 200) return read_s3_page(os::read_file(file).value_or(""));
      if (tries == most_tries || (status != 0 && status < 500)) {
        return explain(bucket_, status, start_of(file), outcome.complaint);
      }
      std::this_thread::sleep_for(tries * 500ms);
    }
  }

  Result<std::vector<S3Object>> list() const {
    std::vector<S3Object> objects;
    std::string token;
    do {
      S3Page page = TRY(list_page(token));
      if (!token.empty() && page.next == token) {
        return fail(ErrorCode::Unavailable, "the server repeats one page of the bucket's list");
      }
      token = std::move(page.next);
      for (S3Object& object : page.objects) {
        if (object.key.starts_with(bucket_.prefix)) objects.push_back(std::move(object));
      }
      copy_.tell(count_of(std::ssize(objects), "object") + " found");
    } while (!token.empty());
    if (!objects.empty() || bucket_.prefix.empty()) return objects;
    return fail(ErrorCode::NotFound,
                formatted("bucket {} has nothing under {}", bucket_.name, quote(bucket_.prefix)),
                "s3.prefix is a folder of the bucket");
  }

  void leave_out(const S3Object& object, std::string_view why) {
    if (++left_out_ > most_warnings) return;
    copy_.warn(formatted("object {} is left out: {}", quote(object.key), why));
  }

  /// Makes the directories, and queues the files.
  Result<> plan(std::vector<S3Object> objects) {
    std::set<std::string> folders{""};
    std::vector<Wanted> files;
    for (S3Object& object : objects) {
      auto path = path_for_key(std::string_view(object.key).substr(bucket_.prefix.size()));
      if (!path || (object.key.ends_with('/') && object.size > 0)) {
        leave_out(object, "its key cannot be a file's path");
        continue;
      }
      for (auto at = path->find('/'); at != std::string::npos; at = path->find('/', at + 1)) {
        folders.insert(path->substr(0, at));
      }
      if (object.key.ends_with('/')) {
        folders.insert(std::move(*path));
      } else {
        files.push_back({std::move(object), std::move(*path)});
      }
    }
    for (const std::string& folder : folders) {
      if (::mkdir(place_of(folder).c_str(), 0777) == 0 || errno == EEXIST) continue;
      return fail_errno("cannot create " + quote(folder));
    }
    std::set<std::string> taken;
    for (Wanted& file : files) {
      if (folders.contains(file.path)) {
        // Some tools mark a folder with an empty object of its name.
        if (file.size > 0) leave_out(file, "a folder has its name");
      } else if (!taken.insert(file.path).second) {
        leave_out(file, "another object has its path");
      } else {
        size_.count += file.size;
        wanted_.push_back(std::move(file));
      }
    }
    count_ = std::ssize(wanted_);
    if (left_out_ > most_warnings) copy_.warn(formatted("{} are left out in all", left_out_));
    return {};
  }

  Result<> get_batch() {
    std::vector<Wanted> batch;
    std::vector<Curl::Download> downloads;
    for (Bytes size; !wanted_.empty() && batch.size() < batch_objects &&
                     (size < batch_size || batch.size() < Curl::most_at_once);) {
      downloads.push_back({s3_request(bucket_, wanted_.front().key, {}, now()),
                           formatted("{}/{}", copy_.scratch, batch.size())});
      size.count += wanted_.front().size;
      batch.push_back(std::move(wanted_.front()));
      wanted_.pop_front();
    }
    const auto tell = [&] { tell_progress(batch, downloads); };
    tell();
    const Curl::Outcome outcome = TRY(curl_.get(downloads, tell));
    int tries = 0;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::string& file = downloads[i].file;
      const int status = outcome.statuses[i];
      if (status == 200 && std::max<std::int64_t>(size_of(file), 0) == batch[i].size) {
        TRY(keep(batch[i], file));
        continue;
      }
      if (++batch[i].tries == most_tries) return give_up(batch[i], status, file, outcome.complaint);
      ::unlink(file.c_str());
      tries = std::max(tries, batch[i].tries);
      wanted_.push_front(std::move(batch[i]));
    }
    std::this_thread::sleep_for(tries * 500ms);
    return {};
  }

  Result<> keep(const Wanted& object, const std::string& file) {
    // Some versions of curl make no file for an empty reply.
    if (object.size == 0) TRY(os::open_file(file, O_WRONLY | O_CREAT, 0666));
    if (::rename(file.c_str(), place_of(object.path).c_str()) != 0) {
      return fail_errno("cannot create " + quote(object.path));
    }
    ++count_done_;
    size_done_.count += object.size;
    return {};
  }

  Failure give_up(const Wanted& object, int status, const std::string& file,
                  const std::string& complaint) const {
    Error error{.code = ErrorCode::Unavailable,
                .message = complaint.empty() ? "it changed meanwhile" : complaint};
    if (status != 200) error = explain(bucket_, status, start_of(file), complaint).value();
    error.message = formatted("cannot copy object {}: {}", quote(object.key), error.message);
    return fail(std::move(error));
  }

  void tell_progress(const std::vector<Wanted>& batch,
                     const std::vector<Curl::Download>& downloads) const {
    std::int64_t count = count_done_;
    Bytes size = size_done_;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::int64_t arrived = size_of(downloads[i].file);
      if (arrived == batch[i].size) ++count;
      size.count += std::clamp<std::int64_t>(arrived, 0, batch[i].size);
    }
    copy_.tell(formatted("{} of {}, {} of {}", count, count_of(count_, "object"),
                         format_bytes_roughly(size), format_bytes_roughly(size_)));
  }

  [[nodiscard]] std::string place_of(const std::string& path) const {
    return formatted("{}/{}", copy_.directory, path);
  }

  const Bucket& bucket_;
  const Fetch& copy_;
  Curl curl_;
  std::deque<Wanted> wanted_;
  std::int64_t left_out_ = 0;
  std::int64_t count_ = 0;
  std::int64_t count_done_ = 0;
  Bytes size_;
  Bytes size_done_;
};

}  // namespace

Result<> copy_bucket(const Bucket& bucket, const Fetch& copy) {
  return Copier(bucket, copy, TRY(Curl::find(copy.launch))).run();
}

}  // namespace drover::runner::sources
