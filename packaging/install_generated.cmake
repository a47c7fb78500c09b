# Runs during `cmake --install`, when the prefix is known and the binary is built: writes the unit,
# the manual pages and the completions in a scratch directory, and installs them.

function(write_completion shell file)
  cmake_path(GET file PARENT_PATH directory)
  file(MAKE_DIRECTORY ${scratch}/share/${directory})
  execute_process(COMMAND ${drover} completion ${shell} OUTPUT_FILE ${scratch}/share/${file}
                  COMMAND_ERROR_IS_FATAL ANY)
endfunction()

execute_process(COMMAND mktemp --directory OUTPUT_VARIABLE scratch OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
cmake_path(APPEND prefix bin drover OUTPUT_VARIABLE program)

configure_file(${CMAKE_CURRENT_LIST_DIR}/drover.service.in
               ${scratch}/lib/systemd/system/drover.service @ONLY)
execute_process(COMMAND ${drover} manual-pages ${scratch}/share/man/man1 OUTPUT_QUIET
                COMMAND_ERROR_IS_FATAL ANY)
write_completion(bash bash-completion/completions/drover)
write_completion(zsh zsh/site-functions/_drover)
write_completion(fish fish/vendor_completions.d/drover.fish)

# File by file, since installing a directory would change the mode of one that is there.
file(GLOB_RECURSE generated RELATIVE ${scratch} ${scratch}/*)
foreach(file IN LISTS generated)
  cmake_path(GET file PARENT_PATH directory)
  file(INSTALL ${scratch}/${file} DESTINATION ${prefix}/${directory} NO_SOURCE_PERMISSIONS
       MESSAGE_NEVER)
endforeach()
file(REMOVE_RECURSE ${scratch})
