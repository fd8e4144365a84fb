tenure_layer(interp core)
target_link_libraries(tenure_interp PUBLIC tenure_host)
# A check that fails leaves the machine by an exception, which no other layer sees.
target_compile_options(tenure_interp PRIVATE -fexceptions)
