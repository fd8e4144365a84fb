# Declares the current folder of src/ as the library tenure_<name>, which may use the listed layers and
# whatever they may use. The build fails if it includes a header of any other.
function(tenure_layer name)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cpp *.h)
  set(sources ${files})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(tenure_${name} STATIC ${sources})

  set(allowed ${name})
  foreach(used IN LISTS ARGN)
    target_link_libraries(tenure_${name} PUBLIC tenure_${used})
    if(TARGET tenure_${used})
      get_target_property(allowed_below tenure_${used} TENURE_LAYERS)
    endif()
    list(APPEND allowed ${used} ${allowed_below})
  endforeach()
  list(REMOVE_DUPLICATES allowed)
  set_target_properties(tenure_${name} PROPERTIES TENURE_LAYERS "${allowed}")

  list(JOIN allowed "|" alternatives)
  add_custom_command(
    TARGET tenure_${name} PRE_LINK VERBATIM
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} "-DALLOWED=${alternatives}" -P
            ${PROJECT_SOURCE_DIR}/cmake/check_layer.cmake)
endfunction()
