# Finds the distribution's libraries, static where it has them.

find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)

function(find_static variable)
  set(found "")
  foreach(name IN LISTS ARGN)
    find_library(LIBRARY_${name} NAMES lib${name}.a ${name} REQUIRED)
    list(APPEND found ${LIBRARY_${name}})
  endforeach()
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

find_static(JSON_LIBRARIES boost_json boost_container)
find_static(YAML_LIBRARIES yaml)
find_static(TIME_ZONE_LIBRARIES absl_time absl_time_zone absl_strings absl_int128
            absl_raw_logging_internal)
find_static(CSV_LIBRARIES csv)
find_static(SQLITE_LIBRARIES sqlite3)
find_static(SODIUM_LIBRARIES sodium)
find_static(HMAC_LIBRARIES nettle)
find_static(UNICODE_LIBRARIES utf8proc)
find_static(QR_LIBRARIES qrcodegen)
find_static(ZLIB_LIBRARIES z)
find_static(ARCHIVE_LIBRARIES archive nettle acl lzma zstd lz4 bz2 z)

# Only its headers: src/net/openssl.cc loads the library when TLS is first needed.
find_package(OpenSSL 3 REQUIRED)

# Likewise, for src/slurm_commands/steps/pmix_library.cc.
find_path(PMIX_INCLUDE_DIR pmix_server.h REQUIRED
          HINTS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/pmix2/include)

if(DROVER_TESTS)
  find_package(GTest REQUIRED)
  enable_testing()
  add_custom_target(unit_tests)
endif()
