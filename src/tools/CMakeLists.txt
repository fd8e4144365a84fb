tenure_layer(tools driver codegen verify n0)
find_library(MARKDOWN libcmark-gfm.a REQUIRED)
find_library(MARKDOWN_TABLES libcmark-gfm-extensions.a REQUIRED)
target_link_libraries(tenure_tools PRIVATE ${MARKDOWN_TABLES} ${MARKDOWN})
set_source_files_properties(command.cpp lsp/server.cpp lsp/workspace.cpp
                            PROPERTIES COMPILE_DEFINITIONS TENURE_VERSION="${PROJECT_VERSION}")
file(GLOB embedded ${PROJECT_SOURCE_DIR}/docs/errors.md doc/*.css doc/*.js explain/*.css)
set_source_files_properties(commands/help.cpp doc/site.cpp explain/page.cpp PROPERTIES OBJECT_DEPENDS "${embedded}"
                            COMPILE_DEFINITIONS TENURE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(tenure main.cpp)
target_link_libraries(tenure PRIVATE tenure_tools)
# Each saves some of the time that it takes to start.
target_link_options(tenure PRIVATE -no-pie -static-libstdc++ -static-libgcc -Wl,--as-needed)

include(GNUInstallDirs)
install(TARGETS tenure)
# `./dev proof` makes it.
install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tenure-verify TYPE BIN OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tenure)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/editors ${PROJECT_SOURCE_DIR}/examples
        DESTINATION ${CMAKE_INSTALL_DATADIR}/tenure PATTERN node_modules EXCLUDE PATTERN build EXCLUDE)
