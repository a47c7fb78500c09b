# Sets console_pack to the file that holds the web console, and has it built when web/ changes.
# Without DROVER_CONSOLE the file is empty.

if(NOT DROVER_CONSOLE)
  set(console_pack ${CMAKE_BINARY_DIR}/no-console.pack)
  if(NOT EXISTS ${console_pack})
    file(TOUCH ${console_pack})
  endif()
  return()
endif()

set(web ${PROJECT_SOURCE_DIR}/web)
find_program(NODE node)
if(NOT NODE OR NOT EXISTS ${web}/node_modules/vite)
  message(FATAL_ERROR "The console needs Node.js and its packages, and this build downloads nothing. "
                      "Run ./dev build, or `npm ci --ignore-scripts` in web/, or configure with "
                      "-DDROVER_CONSOLE=OFF.")
endif()

file(GLOB_RECURSE console_sources CONFIGURE_DEPENDS ${web}/src/* ${web}/public/* ${web}/scripts/*)
# The types come from the binary, and the bundle holds nothing of them.
list(FILTER console_sources EXCLUDE REGEX "\\.(d|test)\\.ts$")
file(GLOB console_settings CONFIGURE_DEPENDS ${web}/*.html ${web}/*.json ${web}/vite.config.*)

set(console_pack ${CMAKE_BINARY_DIR}/console.pack)
add_custom_command(
  OUTPUT ${console_pack}
  COMMAND ${NODE} ${web}/scripts/build.js ${console_pack}
  DEPENDS ${console_sources} ${console_settings}
  WORKING_DIRECTORY ${web}
  COMMENT "Building the web console"
  VERBATIM)
