#include "os/device_filter.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/syscall.h>

#include <cstring>

#include "os/cgroup_layout.h"
#include "os/file.h"

namespace drover::os {
namespace {

constexpr std::uint8_t verdict = BPF_REG_0;
constexpr std::uint8_t context = BPF_REG_1;
constexpr std::uint8_t scratch = BPF_REG_2;

bpf_insn load(std::size_t offset) {
  return {BPF_LDX | BPF_MEM | BPF_W, scratch, context, static_cast<std::int16_t>(offset), 0};
}
bpf_insn skip_if(int comparison, int value, std::size_t instructions) {
  return {static_cast<std::uint8_t>(BPF_JMP | comparison), scratch, 0,
          static_cast<std::int16_t>(instructions), value};
}
bpf_insn set_verdict(bool allowed) {
  return {BPF_ALU64 | BPF_MOV, verdict, 0, 0, allowed ? 1 : 0};
}

Result<Fd> load_filter(int major, const std::vector<int>& minors) {
  // Each minor takes two instructions, and a device of another kind skips them all.
  const std::size_t checks = 2 * minors.size();
  std::vector<bpf_insn> program{
      set_verdict(true),
      load(offsetof(bpf_cgroup_dev_ctx, access_type)),
      {BPF_ALU64 | BPF_AND, scratch, 0, 0, 0xffff},
      skip_if(BPF_JNE, BPF_DEVCG_DEV_CHAR, checks + 3),
      load(offsetof(bpf_cgroup_dev_ctx, major)),
      skip_if(BPF_JNE, major, checks + 1),
      load(offsetof(bpf_cgroup_dev_ctx, minor)),
  };
  for (const int minor : minors) {
    program.push_back(skip_if(BPF_JNE, minor, 1));
    program.push_back(set_verdict(false));
  }
  program.push_back({BPF_JMP | BPF_EXIT, 0, 0, 0, 0});

  bpf_attr request;
  std::memset(&request, 0, sizeof request);
  request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
  request.insns = reinterpret_cast<std::uintptr_t>(program.data());
  request.insn_cnt = static_cast<std::uint32_t>(program.size());
  request.license = reinterpret_cast<std::uintptr_t>("Apache-2.0");
  Fd filter(static_cast<int>(::syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request)));
  if (!filter) return fail_errno("cannot load a device filter");
  return filter;
}

}  // namespace

Result<> deny_devices(const std::string& cgroup, int major, const std::vector<int>& minors) {
  if (!is_cgroup_v2(cgroup)) {
    for (const int minor : minors) {
      TRY(write_setting(cgroup + "/devices.deny", formatted("c {}:{} rwm", major, minor)));
    }
    return {};
  }
  const Fd filter = TRY(load_filter(major, minors));
  const Fd directory = TRY(open_file(cgroup, O_RDONLY | O_DIRECTORY));
  bpf_attr request;
  std::memset(&request, 0, sizeof request);
  request.attach_type = BPF_CGROUP_DEVICE;
  request.attach_flags = BPF_F_ALLOW_MULTI;
  request.target_fd = static_cast<std::uint32_t>(directory.get());
  request.attach_bpf_fd = static_cast<std::uint32_t>(filter.get());
  if (::syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof request) != 0) {
    return fail_errno("cannot attach a device filter to " + cgroup);
  }
  return {};
}

Result<> check_device_filters() {
  TRY(load_filter(0, {}));
  return {};
}

}  // namespace drover::os
