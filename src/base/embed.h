#pragma once

#include <string_view>

/// Puts the file at `path` into the program, and defines `embedded_NAME_file()`, which gives its
/// bytes. Use it outside any namespace, and have the build depend on that file.
#define DROVER_EMBED(name, path)                                                       \
  asm(".pushsection .rodata.drover_" #name                                             \
      ", \"a\"\n"                                                                      \
      "drover_" #name                                                                  \
      "_begin:\n"                                                                      \
      ".incbin \"" path                                                                \
      "\"\n"                                                                           \
      "drover_" #name                                                                  \
      "_end:\n"                                                                        \
      ".popsection\n");                                                                \
  extern "C" __attribute__((visibility("hidden"))) const char drover_##name##_begin[]; \
  extern "C" __attribute__((visibility("hidden"))) const char drover_##name##_end[];   \
  static std::string_view embedded_##name##_file() {                                   \
    return {drover_##name##_begin, drover_##name##_end};                               \
  }
