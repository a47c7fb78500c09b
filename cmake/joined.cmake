# Most of a file's compile time goes into the templates that its neighbours instantiate too, so
# sources are compiled joined, in the batches of scripts/batches.py.

if(DROVER_JOINED)
  find_program(PYTHON python3 HINTS /usr/bin)
endif()

# drover_join(TARGET COUNT_VARIABLE source...): sets the variable to the number of compilations.
function(drover_join target count_variable)
  set(batches ${ARGN})
  list(FILTER batches INCLUDE REGEX "\\.cc$")
  if(DROVER_JOINED AND PYTHON AND batches)
    execute_process(COMMAND ${PYTHON} -B ${PROJECT_SOURCE_DIR}/scripts/batches.py ${batches}
                    OUTPUT_VARIABLE lines OUTPUT_STRIP_TRAILING_WHITESPACE
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REPLACE "\n" ";" batches "${lines}")
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    foreach(batch IN LISTS batches)
      string(REPLACE "\t" ";" sources "${batch}")
      list(GET sources 0 first)
      file(RELATIVE_PATH group ${PROJECT_SOURCE_DIR}/src ${first})
      string(MAKE_C_IDENTIFIER ${group} group)
      set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endif()
  list(LENGTH batches count)
  set(${count_variable} ${count} PARENT_SCOPE)
endfunction()
