# drover_module(NAME [USES folder...] [LINKS library...])
#
# Makes the library drover_NAME from src/NAME, and the test program NAME_test from its *_test.cc
# files. The build fails if a file includes a folder other than its own, base and those in USES.
function(drover_module name)
  cmake_parse_arguments(ARG "" "" "USES;LINKS" ${ARGN})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS src/${name}/*.cc src/${name}/*.h)
  set(sources ${files})
  list(FILTER sources EXCLUDE REGEX "(_test|/main|/embedded_runner|/embedded_console)\\.cc$")
  set(tests ${files})
  list(FILTER tests INCLUDE REGEX "_test\\.cc$")

  set(stamp ${CMAKE_BINARY_DIR}/layers/${name}.checked)
  string(JOIN "|" allowed base ${name} ${ARG_USES})
  add_custom_command(
    OUTPUT ${stamp}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/src/${name} -DALLOWED=${allowed}
            -DSTAMP=${stamp} -P ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake
    DEPENDS ${files}
    COMMENT "Checking what src/${name} includes"
    VERBATIM)

  add_library(drover_${name} STATIC ${sources} ${stamp})
  set_target_properties(drover_${name} PROPERTIES LINKER_LANGUAGE CXX OPTIMIZE_DEPENDENCIES ON)
  target_include_directories(drover_${name} PUBLIC src)
  drover_join(drover_${name} count ${sources})
  drover_precompile(drover_${name} ${name} ${count})
  list(TRANSFORM ARG_USES PREPEND drover_)
  if(NOT name STREQUAL "base")
    list(APPEND ARG_USES drover_base)
  endif()
  target_link_libraries(drover_${name} PUBLIC ${ARG_USES} ${ARG_LINKS} Boost::headers Threads::Threads)

  if(DROVER_TESTS AND tests)
    add_executable(${name}_test EXCLUDE_FROM_ALL ${tests})
    target_link_libraries(${name}_test PRIVATE drover_${name} GTest::gmock GTest::gtest_main)
    # Tests compile in a third of the time unoptimised.
    target_compile_options(${name}_test PRIVATE -O0)
    drover_join(${name}_test count ${tests})
    drover_precompile(${name}_test ${name} ${count} <gmock/gmock.h>)
    set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
    add_test(NAME ${name} COMMAND ${name}_test)
    add_dependencies(unit_tests ${name}_test)
  endif()
endfunction()
