# `cpack --config build/CPackConfig.cmake` makes a .deb and a tarball.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME tenure)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "The compiler and tools of the Tenure systems language")
set(CPACK_PACKAGE_DESCRIPTION "Memory-safe, race-free and leak-free programs without a garbage collector.")
set(CPACK_PACKAGE_CONTACT "The Tenure project")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Programs are linked with libc's start files, and for --sanitize with the sanitizers' runtimes.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libc6-dev)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libclang-rt-22-dev, git")
include(CPack)
