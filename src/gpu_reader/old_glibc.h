#pragma once

// glibc 2.34 gave these functions new versions, which no older one has. A file that includes this
// calls their first ones.

#include <features.h>

#if defined(__GLIBC__) && defined(__x86_64__)
#define DROVER_FIRST_GLIBC "@GLIBC_2.2.5"
#elif defined(__GLIBC__) && defined(__aarch64__)
#define DROVER_FIRST_GLIBC "@GLIBC_2.17"
#endif

#ifdef DROVER_FIRST_GLIBC
asm(".symver dlopen, dlopen" DROVER_FIRST_GLIBC);
asm(".symver dlsym, dlsym" DROVER_FIRST_GLIBC);
asm(".symver dlerror, dlerror" DROVER_FIRST_GLIBC);
asm(".symver drover_start_main, __libc_start_main" DROVER_FIRST_GLIBC);
#define DROVER_START_MAIN "drover_start_main"
#else
#define DROVER_START_MAIN "__real___libc_start_main"
#endif
