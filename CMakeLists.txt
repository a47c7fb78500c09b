cmake_minimum_required(VERSION 3.25)
project(drover VERSION 0.1.0 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR "GCC 12 and older miscompile some C++20. Use GCC 13 or Clang 19: "
                      "./dev build picks a compiler that works.")
endif()

option(DROVER_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(DROVER_WERROR "Treat warnings as errors" OFF)
option(DROVER_TESTS "Build the unit tests" ON)
option(DROVER_JOINED "Compile sources in batches, which takes Python" ON)
option(DROVER_CONSOLE "Build the web console into the binary, which takes Node.js" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections -fstack-protector-strong)
add_link_options(-Wl,--gc-sections)
if(NOT DROVER_JOINED)
  # Joined, one file's names would seem to shadow another's. clang-tidy reports the real cases.
  add_compile_options(-Wshadow)
endif()
if(DROVER_WERROR)
  add_compile_options(-Werror)
endif()
if(DROVER_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

include(cmake/libraries.cmake)
include(cmake/precompiled.cmake)
include(cmake/joined.cmake)
include(cmake/module.cmake)
include(cmake/console.cmake)

# One target for each folder of src/. USES lists the only other folders that it may include.
drover_module(base LINKS ${JSON_LIBRARIES} ${YAML_LIBRARIES} ${SODIUM_LIBRARIES})
drover_module(model LINKS ${TIME_ZONE_LIBRARIES})
drover_module(formats USES model sweep LINKS ${ARCHIVE_LIBRARIES} ${CSV_LIBRARIES})
drover_module(scheduler USES model)
drover_module(simulator USES model scheduler)
drover_module(billing USES model)
drover_module(sweep USES model)
drover_module(advisor USES model)
drover_module(reference USES model)
drover_module(os)
drover_module(net LINKS ${CMAKE_DL_LIBS})
drover_module(protocol)
drover_module(nvml LINKS ${CMAKE_DL_LIBS})
drover_module(runner USES protocol os LINKS ${SODIUM_LIBRARIES})
drover_module(store USES model LINKS ${SQLITE_LIBRARIES} ${SODIUM_LIBRARIES})
drover_module(telemetry USES model protocol os net store nvml)
drover_module(kube USES net os)
drover_module(engines USES model protocol os net kube LINKS ${ARCHIVE_LIBRARIES})
drover_module(files USES model formats os)
drover_module(control USES model sweep advisor scheduler billing store engines)
drover_module(auth USES model store os LINKS ${SODIUM_LIBRARIES} ${HMAC_LIBRARIES}
              ${UNICODE_LIBRARIES})
drover_module(oidc USES model os net LINKS ${SODIUM_LIBRARIES})
drover_module(notices USES model store os net)
drover_module(assets USES model advisor store auth)
drover_module(monitor USES model scheduler protocol os net store telemetry engines control)
drover_module(serving USES model os net store telemetry engines control)
drover_module(gateway USES model store auth control engines net os telemetry serving)
drover_module(api USES reference sweep advisor assets gateway model formats billing control auth oidc files store engines net os
              protocol telemetry monitor serving LINKS ${QR_LIBRARIES})
drover_module(console USES net os LINKS ${ZLIB_LIBRARIES})
drover_module(client USES model net os protocol)
drover_module(mcp USES model client net os)
drover_module(cli USES model sweep advisor client formats os simulator mcp)
drover_module(slurm_commands USES model client formats os LINKS ${CMAKE_DL_LIBS})
drover_module(app USES reference model sweep advisor formats os net store telemetry kube engines files control auth oidc notices api
              assets gateway monitor serving console client cli slurm_commands mcp)

set_source_files_properties(src/slurm_commands/steps/pmix_library.cc
                            src/slurm_commands/steps/pmix_server.cc PROPERTIES
  COMPILE_OPTIONS "-isystem${PMIX_INCLUDE_DIR}")
set(shipped_software ${PROJECT_SOURCE_DIR}/src/assets/shipped_software.yaml)
set_source_files_properties(src/assets/shipped_software.cc PROPERTIES
  COMPILE_DEFINITIONS DROVER_SOFTWARE_FILE="${shipped_software}" OBJECT_DEPENDS ${shipped_software})
set(shipped_hardware ${PROJECT_SOURCE_DIR}/src/assets/shipped_hardware.yaml)
set_source_files_properties(src/assets/hardware_catalogue.cc PROPERTIES
  COMPILE_DEFINITIONS DROVER_HARDWARE_FILE="${shipped_hardware}" OBJECT_DEPENDS ${shipped_hardware})
file(GLOB reference_data CONFIGURE_DEPENDS src/reference/*.yaml)
set_source_files_properties(src/reference/data_files.cc PROPERTIES
  COMPILE_DEFINITIONS DROVER_REFERENCE_DIR="${PROJECT_SOURCE_DIR}/src/reference"
  OBJECT_DEPENDS "${reference_data}")
# A fused multiply-add rounds otherwise, and a sweep's values must be the same on every machine.
target_compile_options(drover_sweep PRIVATE -ffp-contract=off)
target_compile_definitions(drover_base PRIVATE DROVER_VERSION="${PROJECT_VERSION}")
if(DROVER_TESTS)
  # drover::now and steady_clock::now, for src/control/simulated_clock_test.cc.
  target_link_options(control_test PRIVATE
                      -Wl,--wrap=_ZN6drover3nowEv,--wrap=_ZNSt6chrono3_V212steady_clock3nowEv)
endif()

# The runner carries this library, to preload it into a node's sshd.
add_library(ssh-account MODULE src/ssh_account/account.cc)
set_target_properties(ssh-account PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;-fno-exceptions"
                      LINK_OPTIONS "-nostdlib;-s")
add_dependencies(drover_runner ssh-account)
set_source_files_properties(src/runner/ports/account_library.cc PROPERTIES
  COMPILE_DEFINITIONS DROVER_SSH_ACCOUNT_FILE="${CMAKE_BINARY_DIR}/libssh-account.so"
  OBJECT_DEPENDS ${CMAKE_BINARY_DIR}/libssh-account.so)

# The runner carries this program too, to read GPUs where the C library may be older than this one.
add_executable(gpu-reader src/gpu_reader/main.cc src/gpu_reader/card.cc)
set_target_properties(gpu-reader PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src
  COMPILE_OPTIONS "-Wall;-Wextra;-Wno-missing-field-initializers;-Os;-fPIC;-fno-exceptions"
  LINK_OPTIONS "-nodefaultlibs;-s;-Wl,--wrap=__libc_start_main,--no-as-needed"
  LINK_LIBRARIES "-l:libdl.so.2;-l:libpthread.so.0;-lc")
add_dependencies(drover_runner gpu-reader)
set_source_files_properties(src/runner/sampling/gpu_reader.cc PROPERTIES
  COMPILE_DEFINITIONS DROVER_GPU_READER_FILE="${CMAKE_BINARY_DIR}/gpu-reader"
  OBJECT_DEPENDS ${CMAKE_BINARY_DIR}/gpu-reader)

add_executable(drover-runner src/runner/main.cc)
target_link_libraries(drover-runner PRIVATE drover_runner)
add_executable(drover src/app/main.cc src/app/embedded_runner.cc src/app/embedded_console.cc)
target_link_libraries(drover PRIVATE drover_app)
if(NOT DROVER_SANITIZE)
  # Start-up time counts, so only glibc stays dynamic: user look-up and NVML need it.
  target_link_options(drover PRIVATE -static-libstdc++ -static-libgcc)
  target_link_options(drover-runner PRIVATE -static -s)
endif()

add_dependencies(drover drover-runner)
set_source_files_properties(src/app/embedded_runner.cc PROPERTIES
  COMPILE_DEFINITIONS DROVER_RUNNER_FILE="${CMAKE_BINARY_DIR}/drover-runner"
  OBJECT_DEPENDS ${CMAKE_BINARY_DIR}/drover-runner)
set_source_files_properties(src/app/embedded_console.cc PROPERTIES
  COMPILE_DEFINITIONS DROVER_CONSOLE_PACK="${console_pack}" OBJECT_DEPENDS ${console_pack})

add_executable(bench-decisions EXCLUDE_FROM_ALL bench/decisions.cc)
target_link_libraries(bench-decisions PRIVATE drover_scheduler)

include(packaging/portable.cmake)
include(packaging/install.cmake)
