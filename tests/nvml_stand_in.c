// Stands in for libnvidia-ml.so.1, on machines with or without a driver.
//
// STAND_IN_GPUS is how many GPUs there are. A process computes on GPU N while the directory
// STAND_IN_BUSY has a file called N. Minor numbers run against indexes, as they may on real
// machines, so that mistaking one for the other shows.
//
// Each call reads the file `readings` beside the library, which gpu_cards.py writes. Its lines are
// "CARD NAME NUMBER", where a card's own go before those of the card "all":
//
//   utilization, memory, watts     In percent, bytes and watts
//   graphics, sm_activity, sm_occupancy, tensor, fp64, fp32, fp16, memory_bandwidth    In percent
//   pcie_sent, pcie_received, nvlink_sent, nvlink_received    In bytes a second
//   process PID BYTES PERCENT      One line for each
//   gpm, links                     1 and 18, unless it is an older card or has no NVLink
//   lost                           It has fallen off the bus
//   count, first                   Of "all": so many cards show, from that one of the machine's on
//   init_status, hang, crash       Of "all": what starting gives; a reading never returns, or kills

#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { success = 0, invalid_argument = 2, not_supported = 3, not_found = 6, insufficient_size = 7 };
enum { gpu_is_lost = 15, version_mismatch = 25 };
enum { most_cards = 64, most_processes = 64, all = -1 };

typedef uintptr_t Device;  // Its index on the machine, plus one so that it is never null.
typedef unsigned long long Wide;

static const Wide card_size = 16ULL << 30, reserved = 256ULL << 20;

typedef struct {
  Wide total, free, used;
} Memory;

typedef struct {
  unsigned version;
  Wide total, reserved, free, used;
} MemoryV2;

typedef struct {
  unsigned pid;
  Wide memory;
  unsigned gpu_instance, compute_instance;
} Process;

typedef struct {
  unsigned pid;
  Wide time;
  unsigned sm, memory, encoder, decoder;
} ProcessUtilization;

typedef struct {
  unsigned id, scope;
  long long time, latency;
  int type, status;
  Wide value;
} Field;

typedef struct {
  Device device;
  double time;
} GpmSample;

typedef struct {
  unsigned version, count;
  GpmSample *earlier, *later;
  struct {
    unsigned id;
    int status;
    double value;
    char* names[3];
  } metrics[];
} GpmRequest;

typedef struct {
  double numbers[3];
} Line;

// The lines for exactly this card and name.
static unsigned find_lines(int card, const char* name, Line* lines, unsigned room) {
  Dl_info self;
  char text[4096], start[64];
  if (!dladdr((void*)find_lines, &self) || !strrchr(self.dli_fname, '/')) return 0;
  const int length = (int)(strrchr(self.dli_fname, '/') - self.dli_fname);
  snprintf(text, sizeof text, "%.*s/readings", length, self.dli_fname);
  FILE* file = fopen(text, "re");
  if (!file) return 0;
  const int skipped = card == all ? snprintf(start, sizeof start, "all %s ", name)
                                  : snprintf(start, sizeof start, "%d %s ", card, name);
  unsigned count = 0;
  while (count < room && fgets(text, sizeof text, file)) {
    if (strncmp(text, start, (size_t)skipped) != 0) continue;
    char* rest = text + skipped;
    for (int i = 0; i < 3; ++i) lines[count].numbers[i] = strtod(rest, &rest);
    ++count;
  }
  fclose(file);
  return count;
}

// Device 0 is "all".
static double setting(Device device, const char* name, double otherwise) {
  Line line;
  const int is_set = find_lines((int)device - 1, name, &line, 1) || find_lines(all, name, &line, 1);
  return is_set ? line.numbers[0] : otherwise;
}

static unsigned gpu_count(void) {
  const char* count = getenv("STAND_IN_GPUS");
  return (unsigned)setting(0, "count", count ? atoi(count) : 0);
}

static unsigned index_of(Device device) {
  return (unsigned)device - 1;
}

static double seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// A counter that began long ago, and grows at this rate.
static Wide count_up(Device device, int which, double rate) {
  static struct {
    double total, time;
  } counters[most_cards][3];
  const double time = seconds();
  double* total = &counters[index_of(device)][which].total;
  double* before = &counters[index_of(device)][which].time;
  *total += *before > 0 ? rate * (time - *before) : 1e12;
  *before = time;
  return (Wide)*total;
}

static int state_of(Device device) {
  return setting(device, "lost", 0) ? gpu_is_lost : success;
}

int nvmlInit_v2(void) {
  return (int)setting(0, "init_status", success);
}

int nvmlShutdown(void) {
  return success;
}

const char* nvmlErrorString(int status) {
  if (status == not_supported) return "Not Supported";
  if (status == gpu_is_lost) return "GPU is lost";
  return status == success ? "Success" : "Error in the stand-in";
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = gpu_count();
  return success;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  *device = (unsigned)setting(0, "first", 0) + index + 1;
  return index < gpu_count() ? success : invalid_argument;
}

int nvmlDeviceGetName(Device device, char* name, unsigned size) {
  (void)device;
  snprintf(name, size, "Stand-in 16GB");
  return success;
}

int nvmlDeviceGetUUID(Device device, char* uuid, unsigned size) {
  snprintf(uuid, size, "GPU-00000000-0000-0000-0000-%012u", index_of(device));
  return success;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, Device* device) {
  for (unsigned index = 0; nvmlDeviceGetHandleByIndex_v2(index, device) == success; ++index) {
    char own[96];
    nvmlDeviceGetUUID(*device, own, sizeof own);
    if (strcmp(own, uuid) == 0) return success;
  }
  return not_found;
}

int nvmlDeviceGetMinorNumber(Device device, unsigned* minor) {
  *minor = gpu_count() - 1 - index_of(device);
  return success;
}

int nvmlDeviceGetMemoryInfo(Device device, Memory* memory) {
  const Wide used = (Wide)setting(device, "memory", 0) + reserved;
  *memory = (Memory){.total = card_size, .free = card_size - used, .used = used};
  return state_of(device);
}

int nvmlDeviceGetMemoryInfo_v2(Device device, MemoryV2* memory) {
  if (memory->version != (sizeof *memory | 2U << 24)) return version_mismatch;
  const Wide used = (Wide)setting(device, "memory", 0);
  *memory = (MemoryV2){memory->version, card_size, reserved, card_size - reserved - used, used};
  return state_of(device);
}

int nvmlDeviceGetUtilizationRates(Device device, unsigned rates[2]) {
  if (setting(0, "crash", 0)) raise(SIGKILL);
  if (setting(0, "hang", 0)) {
    for (;;) pause();
  }
  rates[0] = (unsigned)setting(device, "utilization", 0);
  rates[1] = 0;
  return state_of(device);
}

int nvmlDeviceGetPowerUsage(Device device, unsigned* milliwatts) {
  *milliwatts = (unsigned)(setting(device, "watts", 50) * 1000);
  return state_of(device);
}

int nvmlDeviceGetTotalEnergyConsumption(Device device, Wide* millijoules) {
  *millijoules = count_up(device, 0, setting(device, "watts", 50) * 1000);
  return state_of(device);
}

int nvmlDeviceGetPcieThroughput(Device device, int counter, unsigned* kilobytes) {
  *kilobytes = (unsigned)(setting(device, counter == 0 ? "pcie_sent" : "pcie_received", 0) / 1024);
  return state_of(device);
}

int nvmlDeviceGetFieldValues(Device device, int count, Field* fields) {
  const unsigned links = (unsigned)setting(device, "links", 18);
  for (Field* field = fields; field < fields + count; ++field) {
    field->status = success;
    if (field->id == 91) {
      field->type = 1;
      field->value = 0xdeadULL << 32 | links;  // Only the lower half has a meaning.
    } else if ((field->id == 138 || field->id == 139) && field->scope == ~0U && links > 0) {
      const double rate = setting(device, field->id == 138 ? "nvlink_sent" : "nvlink_received", 0);
      field->type = 3;
      field->value = count_up(device, (int)field->id - 137, rate / 1024);
    } else {
      field->status = not_supported;
    }
  }
  return state_of(device);
}

int nvmlDeviceGetComputeRunningProcesses_v3(Device device, unsigned* count, Process* processes) {
  Line lines[most_processes + 1];
  const unsigned room = *count;
  *count = find_lines((int)index_of(device), "process", lines, most_processes);
  const char* busy = getenv("STAND_IN_BUSY");
  char path[4096];
  snprintf(path, sizeof path, "%s/%u", busy ? busy : "/nonexistent", index_of(device));
  if (access(path, F_OK) == 0) lines[(*count)++] = (Line){{1, 0, 0}};
  if (*count > room) return insufficient_size;
  for (unsigned i = 0; i < *count; ++i) {
    processes[i] = (Process){(unsigned)lines[i].numbers[0], (Wide)lines[i].numbers[1], ~0U, ~0U};
  }
  return state_of(device);
}

int nvmlDeviceGetProcessUtilization(Device device, ProcessUtilization* samples, unsigned* count,
                                    Wide since) {
  Line lines[most_processes];
  const unsigned room = *count;
  const unsigned found = find_lines((int)index_of(device), "process", lines, most_processes);
  if (!samples || found > room) {
    *count = found;
    return insufficient_size;
  }
  *count = 0;
  for (const Line* line = lines; line < lines + found; ++line) {
    if (line->numbers[2] == 0) continue;
    samples[(*count)++] = (ProcessUtilization){
        .pid = (unsigned)line->numbers[0], .time = since + 1, .sm = (unsigned)line->numbers[2]};
  }
  return *count ? state_of(device) : not_found;
}

int nvmlGpmQueryDeviceSupport(Device device, unsigned support[2]) {
  support[1] = (unsigned)setting(device, "gpm", 1);
  return support[0] == 1 ? success : version_mismatch;
}

int nvmlGpmSampleAlloc(GpmSample** sample) {
  *sample = calloc(1, sizeof **sample);
  return success;
}

int nvmlGpmSampleGet(Device device, GpmSample* sample) {
  *sample = (GpmSample){device, seconds()};
  return setting(device, "gpm", 1) ? state_of(device) : not_supported;
}

int nvmlGpmMetricsGet(GpmRequest* request) {
  static const char* const names[] = {[1] = "graphics",
                                      [2] = "sm_activity",
                                      [3] = "sm_occupancy",
                                      [5] = "tensor",
                                      [10] = "memory_bandwidth",
                                      [11] = "fp64",
                                      [12] = "fp32",
                                      [13] = "fp16",
                                      [20] = "pcie_sent",
                                      [21] = "pcie_received",
                                      [60] = "nvlink_received",
                                      [61] = "nvlink_sent"};
  const Device device = request->later->device;
  if (request->version != 1) return version_mismatch;
  if (request->earlier->device != device || request->later->time - request->earlier->time <= 0.1) {
    return invalid_argument;
  }
  for (unsigned i = 0; i < request->count; ++i) {
    const unsigned id = request->metrics[i].id;
    const char* name = id < sizeof names / sizeof *names ? names[id] : NULL;
    request->metrics[i].status = name ? success : not_supported;
    if (name) request->metrics[i].value = setting(device, name, 0) / (id >= 20 ? 1 << 20 : 1);
  }
  return success;
}
