# Declares the current folder of src/ as the library tenure_<name>, which may use the listed layers.
function(tenure_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(tenure_${name} STATIC ${sources})
  list(TRANSFORM ARGN PREPEND tenure_ OUTPUT_VARIABLE used)
  target_link_libraries(tenure_${name} PUBLIC ${used})
endfunction()
