// A program that the runner carries, and starts to read a pod's GPUs through NVML. See
// protocol/gpu_report.h for what they say to each other.
//
// It runs on nodes and in images whose C library is older than the one it was built with. So it
// uses no C++ library, and only functions that glibc 2.17 has; a test holds it to that.

#include <sys/prctl.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <cstring>
#include <ctime>

#include "gpu_reader/card.h"
#include "gpu_reader/old_glibc.h"
#include "protocol/gpu_report.h"

namespace drover::gpu_reader {
namespace {

namespace word = protocol::gpu_report;

constexpr unsigned most_cards = 256;

/// Where Google's Kubernetes mounts the driver, and leaves it to the image to look.
constexpr const char* mounted_library = "/usr/local/nvidia/lib64/libnvidia-ml.so.1";

/// Soon, so that the first sample has rates; but GPM wants over 100 ms between its readings.
constexpr long first_pause = 110;

long number_in(const char* text) {
  long number = 1;
  std::from_chars(text, text + std::strlen(text), number);
  return number;
}

struct Devices {
  std::array<nvml::Device, most_cards> list{};
  unsigned count = 0;
};

/// Those that this process may not open are left out.
Devices list_devices(const nvml::Library& library, char** uuids, unsigned uuid_count) {
  unsigned count = uuid_count;
  if (count == 0 && library.call(nvml::get_count, &count) != nvml::success) count = 0;
  Devices devices;
  for (unsigned index = 0; index < count && devices.count < most_cards; ++index) {
    nvml::Device device = nullptr;
    std::array<char, nvml::text_size + 1> uuid{};
    const nvml::Status status = uuid_count > 0
                                    ? library.call(nvml::get_by_uuid, uuids[index], &device)
                                    : library.call(nvml::get_by_index, index, &device);
    if (status != nvml::success ||
        library.call(nvml::get_uuid, device, uuid.data(), nvml::text_size) != nvml::success) {
      continue;
    }
    std::printf("%s %u %s\n", word::card, index, uuid.data());
    devices.list[devices.count++] = device;
  }
  std::printf("%s\n", word::listed);
  std::fflush(stdout);
  return devices;
}

void report_for_ever(const nvml::Library& library, const Devices& devices, long pause,
                     long slow_rounds) {
  std::array<Card, most_cards> cards;
  std::array<char, most_cards> choice{};
  for (unsigned i = 0; i < devices.count; ++i) {
    if (::read(STDIN_FILENO, &choice[i], 1) != 1) return;
    if (choice[i] == '1') cards[i] = Card(library, devices.list[i]);
  }
  for (long round = 0;; ++round) {
    for (unsigned i = 0; i < devices.count; ++i) {
      if (choice[i] != '1') continue;
      std::printf("%s %u\n", word::gpu, i);
      cards[i].report(round % slow_rounds == 0);
    }
    std::printf("%s\n", word::end);
    if (std::fflush(stdout) != 0) return;
    const long milliseconds = round == 0 || pause < first_pause ? first_pause : pause;
    const timespec length{milliseconds / 1000, milliseconds % 1000 * 1'000'000};
    ::nanosleep(&length, nullptr);
  }
}

void run(int count, char** arguments) {
  ::prctl(PR_SET_NAME, "pod-gpu-reader");
  nvml::Library library;
  std::array<char, 300> complaint{};
  if (!library.is_loaded()) {
    std::snprintf(complaint.data(), complaint.size(), "%s", ::dlerror());
    library = nvml::Library(mounted_library);
  }
  if (!library.is_loaded()) {
    std::printf("%s %s\n", word::absent, complaint.data());
  } else if (const nvml::Status status = library.call(nvml::init); status != nvml::success) {
    std::printf("%s %s\n", word::fault, library.words_for(status));
  } else {
    report_for_ever(library, list_devices(library, arguments + 3, static_cast<unsigned>(count - 3)),
                    number_in(arguments[1]), number_in(arguments[2]));
  }
}

}  // namespace
}  // namespace drover::gpu_reader

int main(int count, char** arguments) {
  if (count < 3) return 2;
  drover::gpu_reader::run(count, arguments);
  return 0;
}

// The start-up code is compiled already, so the linker sends its call of __libc_start_main here.
extern "C" {
int start_main(void*, int, char**, void*, void*, void*, void*) asm(DROVER_START_MAIN);
int begin(void*, int, char**, void*, void*, void*, void*) asm("__wrap___libc_start_main");

int begin(void* entry, int count, char** arguments, void* init, void* fini, void* loader_fini,
          void* stack_end) {
  return start_main(entry, count, arguments, init, fini, loader_fini, stack_end);
}
}
