#include "engines/kubernetes/notes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/file.h"

namespace drover::engines::kubernetes {
namespace {

constexpr std::string_view suffix = ".json";

}  // namespace

Result<> Notebook::write(const AttemptNotes& notes) const {
  TRY(os::make_directory(directory_, 0700));
  return os::replace_file(path_of(notes.key), to_json(notes), 0600);
}

std::optional<AttemptNotes> Notebook::read(const std::string& key) const {
  Result<AttemptNotes> notes = os::read_file(path_of(key)).and_then(from_own_json<AttemptNotes>);
  return notes ? std::optional(std::move(*notes)) : std::nullopt;
}

std::vector<std::string> Notebook::keys() const {
  std::vector<std::string> found;
  for (const std::string& name :
       os::list_directory(directory_).value_or(std::vector<std::string>())) {
    if (name.ends_with(suffix)) found.push_back(name.substr(0, name.size() - suffix.size()));
  }
  return found;
}

void Notebook::erase(const std::string& key) const {
  ::unlink(path_of(key).c_str());
}

void Notebook::confirm(const std::string& key) const {
  ::utimensat(AT_FDCWD, path_of(key).c_str(), nullptr, 0);
}

std::optional<TimePoint> Notebook::confirmed_at(const std::string& key) const {
  return os::modified_at(path_of(key));
}

std::string Notebook::path_of(const std::string& key) const {
  return formatted("{}/{}{}", directory_, key, suffix);
}

}  // namespace drover::engines::kubernetes
