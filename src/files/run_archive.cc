// OwnersHands::pack_runs: a child with the owner's rights writes the archive into a pipe.

#include <algorithm>
#include <array>
#include <future>

#include "base/text.h"
#include "files/errands.h"
#include "formats/file_stream.h"
#include "os/file.h"

namespace drover::files {
namespace {

constexpr Duration patience = 24h;

/// The entries that are numbers, in their order. One that is not there has none.
Result<std::vector<std::int64_t>> numbers_in(const std::string& directory) {
  std::vector<std::int64_t> numbers;
  if (!os::exists(directory)) return numbers;
  for (const std::string& name : TRY(os::list_directory(directory))) {
    if (const auto number = parse_integer(name)) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

Result<os::Parcel> pack_errand(const os::Parcel& request) {
  const std::string& top = request.bytes;
  look_afresh(os::parent_of(top));
  const auto choose = [&](const formats::AddFiles& add) -> Result<> {
    for (const std::int64_t thousand : TRY(numbers_in(top))) {
      const std::string folder = formatted("{}/{}", top, thousand);
      for (const std::int64_t index : TRY(numbers_in(folder))) {
        TRY(add({formatted("{}/{}", folder, index), std::to_string(index)}));
      }
    }
    return {};
  };
  TRY(formats::pack_files(choose, [&](std::string_view bytes) {
    return os::write_all(request.files.at(0).get(), bytes);
  }));
  return os::Parcel{};
}

}  // namespace

Result<> OwnersHands::pack_runs(const std::string& runs_dir,
                                const std::function<Result<>(std::string_view)>& write) const {
  os::Pipe pipe = TRY(os::make_pipe());
  auto packed = std::async(std::launch::async, [&] {
    os::Parcel request = os::Parcel::of(std::move(pipe.write));
    request.bytes = runs_dir;
    return spawner_.run_as(owner_, pack_errand, request, patience);
  });
  Result<> written;
  std::array<char, 64U << 10U> buffer;
  while (written) {
    const std::string_view bytes = os::read_some(pipe.read.get(), buffer).value_or("");
    if (bytes.empty()) break;
    written = write(bytes);
  }
  pipe.read.reset();  // That ends a child which is still writing.
  Result<os::Parcel> ended = packed.get();
  TRY(std::move(written));
  TRY(std::move(ended));
  return {};
}

}  // namespace drover::files
