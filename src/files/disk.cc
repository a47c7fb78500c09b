#include "files/disk.h"

#include "os/machine.h"

namespace drover::files {

Result<Bytes> room_for_new_work(const Home& home) {
  const os::DiskSpace disk = TRY(os::disk_space(home.root()));
  if (disk.total == Bytes{}) return Bytes{INT64_MAX};  // Some file systems report no sizes.
  if (disk.free > disk.margin()) return disk.free - disk.margin();
  return fail(ErrorCode::NoSpace,
              formatted("the disk of {} is full ({} free), so new work is refused", home.root(),
                        format_bytes_roughly(disk.free)),
              "free some space; `drover delete` removes a workload's logs and files");
}

}  // namespace drover::files
