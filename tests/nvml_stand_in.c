// Stands in for libnvidia-ml.so.1, on machines with or without a driver.
//
// STAND_IN_GPUS is how many GPUs there are. A process computes on GPU N while the directory
// STAND_IN_BUSY has a file called N. Minor numbers run against indexes, as they may on real
// machines, so that mistaking one for the other shows.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { success = 0, invalid_argument = 2, insufficient_size = 7 };

typedef uintptr_t Device;  // Its index, plus one so that it is never null.

typedef struct {
  unsigned long long total, free, used;
} Memory;

static unsigned gpu_count(void) {
  const char* count = getenv("STAND_IN_GPUS");
  return count ? (unsigned)atoi(count) : 0;
}

static unsigned index_of(Device device) {
  return (unsigned)device - 1;
}

int nvmlInit_v2(void) {
  return success;
}

int nvmlShutdown(void) {
  return success;
}

const char* nvmlErrorString(int status) {
  return status == success ? "Success" : "Error in the stand-in";
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = gpu_count();
  return success;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  *device = index + 1;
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

int nvmlDeviceGetMinorNumber(Device device, unsigned* minor) {
  *minor = gpu_count() - 1 - index_of(device);
  return success;
}

int nvmlDeviceGetMemoryInfo(Device device, Memory* memory) {
  (void)device;
  *memory = (Memory){.total = 16ULL << 30, .free = 16ULL << 30, .used = 0};
  return success;
}

// Only answers whether there is any process, which is asked by giving no room for them.
int nvmlDeviceGetComputeRunningProcesses_v3(Device device, unsigned* count, void* processes) {
  (void)processes;
  if (*count != 0) {
    return invalid_argument;
  }
  const char* busy = getenv("STAND_IN_BUSY");
  char path[4096];
  snprintf(path, sizeof path, "%s/%u", busy ? busy : "/nonexistent", index_of(device));
  *count = access(path, F_OK) == 0;
  return *count ? insufficient_size : success;
}
